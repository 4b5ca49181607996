gt_module(gt_report report gt_common)
gt_module(gt_cli cli gt_report)
target_compile_definitions(gt_cli PRIVATE GT_VERSION="${PROJECT_VERSION}")

add_subdirectory(graphtop)
add_subdirectory(aligntrap)
