gt_module(gt_framework_files freestanding)
gt_module(gt_layout freestanding/layout)
gt_module(gt_tensorflow freestanding/tensorflow gt_layout)
gt_module(gt_slots freestanding/slots)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
gt_module(gt_base base PkgConfig::GLIB PkgConfig::JANSSON PkgConfig::PCRE2 PkgConfig::ARCHIVE)
set_source_files_properties(base/preload.c PROPERTIES
	COMPILE_DEFINITIONS GT_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
gt_module(gt_elf elf gt_base PkgConfig::ELFUTILS ${IBERTY})
# libunwind exports the _Unwind_* functions, so no library that is preloaded may link gt_process.
pkg_check_modules(LIBUNWIND REQUIRED IMPORTED_TARGET libunwind-generic>=1.3)
gt_module(gt_process process gt_elf PkgConfig::LIBUNWIND Threads::Threads)

pkg_check_modules(IMAGES REQUIRED IMPORTED_TARGET blkid ext2fs com_err libsquashfs1)
gt_module(gt_rootfs rootfs gt_elf PkgConfig::IMAGES)
gt_module(gt_installed installed gt_rootfs gt_framework_files)
