pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)

gt_module(gt_view view gt_analyze gt_kernels gt_report)
gt_module(gt_panes panes gt_view)
gt_module(gt_tui tui gt_panes gt_source PkgConfig::NCURSES Threads::Threads)

gt_program(graphtop gt_tui gt_kernels_formats gt_collect gt_supervise)
