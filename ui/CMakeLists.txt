gt_module(gt_report report gt_base)
gt_module(gt_cli cli gt_report)
target_compile_definitions(gt_report PUBLIC GT_VERSION="${PROJECT_VERSION}")

add_subdirectory(opcheck)
add_subdirectory(graphtop)
add_subdirectory(aligntrap)
add_subdirectory(boardcheck)

install(FILES completion/_graphtop DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
