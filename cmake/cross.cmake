# The toolchain file of scripts/cross: Debian's cross compiler for GT_TRIPLET, with its own C
# library, and all other libraries from GT_SYSROOT.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GT_TRIPLET GT_SYSROOT)
set(CMAKE_SYSTEM_NAME Linux)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${GT_TRIPLET})
set(CMAKE_C_COMPILER ${GT_TRIPLET}-gcc)
set(CMAKE_C_FLAGS_INIT
	"-isystem ${GT_SYSROOT}/usr/include -isystem ${GT_SYSROOT}/usr/include/${GT_TRIPLET}")
set(CMAKE_EXE_LINKER_FLAGS_INIT -L${GT_SYSROOT}/usr/lib/${GT_TRIPLET})
if(GT_TRIPLET STREQUAL arm-linux-gnueabi)
	set(CMAKE_C_STANDARD_LIBRARIES -latomic) # ARMv5 has no 64-bit atomics
endif()

set(CMAKE_FIND_ROOT_PATH ${GT_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${GT_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${GT_SYSROOT}/usr/lib/${GT_TRIPLET}/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")
