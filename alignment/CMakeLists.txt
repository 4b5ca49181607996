pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)

gt_module(gt_instruction instruction)
gt_module(gt_alignment . gt_instruction gt_process PkgConfig::CAPSTONE)
gt_module(gt_alignment_log log gt_alignment gt_rootfs)
gt_module(gt_alignment_run run gt_alignment gt_rootfs Threads::Threads)

# It starts first, because other libraries fault in their constructors.
file(GLOB handler_sources CONFIGURE_DEPENDS handler/*.c instruction/*.c)
gt_guest_library(aligntrap-handler ${handler_sources} LINK_OPTIONS
	-Wl,-z,initfirst,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/handler/handler.map)
add_dependencies(gt_alignment_run aligntrap-handler-guests aligntrap-handler)
