cmake_minimum_required(VERSION 3.18)
project(graphtop VERSION 0.1.0 LANGUAGES C)

option(GT_WERROR "Treat warnings as errors" OFF)
set(GT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The programs find the probe and plugins at ../lib, installed or not.
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libelf libdw)
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
find_library(IBERTY iberty REQUIRED)

add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 $<$<BOOL:${GT_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)

# What every module shares. Programs that tests inspect do without it, so they stay ordinary.
add_library(gt_options INTERFACE)
target_include_directories(gt_options INTERFACE ${PROJECT_SOURCE_DIR})
if(GT_SANITIZE)
	set(sanitizers -fsanitize=${GT_SANITIZE} -fno-sanitize-recover=all)
	target_compile_options(gt_options INTERFACE ${sanitizers})
	target_link_options(gt_options INTERFACE ${sanitizers})
endif()

# gt_module(NAME FOLDER DEPENDENCY...): a library of the C files in FOLDER.
function(gt_module name folder)
	file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
	add_library(${name} STATIC ${sources})
	target_link_libraries(${name} PUBLIC gt_options ${ARGN})
endfunction()

gt_module(gt_layout common/layout)
gt_module(gt_tensorflow common/tensorflow gt_layout)
gt_module(gt_slots common/slots)
add_subdirectory(runtime)
gt_module(gt_common common PkgConfig::GLIB PkgConfig::JANSSON)
gt_module(gt_elf common/elf gt_common PkgConfig::ELFUTILS ${IBERTY})
gt_module(gt_target common/target gt_elf)

gt_module(gt_model inspector/model gt_common)
gt_module(gt_decode inspector/decode gt_model gt_target)
# The name of every system call, from the C library's own list.
execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include sys/syscall.h -x c /dev/null
	OUTPUT_VARIABLE macros)
string(REGEX MATCHALL " SYS_[a-z0-9_]+ __NR" syscalls "${macros}")
list(TRANSFORM syscalls REPLACE " SYS_(.*) __NR" "[SYS_\\1] = \"\\1\",\n")
list(JOIN syscalls "" syscalls)
file(GENERATE OUTPUT syscall_names.inc CONTENT "${syscalls}")
target_include_directories(gt_decode PRIVATE ${PROJECT_BINARY_DIR})
gt_module(gt_decode_python inspector/decode/python gt_decode)
gt_module(gt_decode_tensorflow inspector/decode/tensorflow gt_decode gt_tensorflow)
gt_module(gt_source inspector/source gt_decode_python gt_decode_tensorflow gt_slots)
gt_module(gt_analyze inspector/analyze gt_model)

gt_module(gt_report ui/report gt_common)
gt_module(gt_view ui/graphtop/view gt_analyze gt_report)

gt_module(gt_panes ui/graphtop/panes gt_view)
gt_module(gt_tui ui/graphtop/tui gt_panes gt_source PkgConfig::NCURSES Threads::Threads)
# Tables leave out the members of a column or pane that are zero.
target_compile_options(gt_panes PRIVATE -Wno-missing-field-initializers)

file(GLOB graphtop_sources CONFIGURE_DEPENDS ui/graphtop/*.c)
add_executable(graphtop ${graphtop_sources})
target_link_libraries(graphtop PRIVATE gt_tui)
target_compile_definitions(graphtop PRIVATE GT_VERSION="${PROJECT_VERSION}")
install(TARGETS graphtop)

find_program(SCDOC scdoc REQUIRED)
add_custom_command(
	OUTPUT graphtop.1
	COMMAND ${SCDOC} < ${PROJECT_SOURCE_DIR}/docs/man/graphtop.1.scd > graphtop.1
	DEPENDS docs/man/graphtop.1.scd)
add_custom_target(man ALL DEPENDS graphtop.1)
install(FILES ${PROJECT_BINARY_DIR}/graphtop.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

if(BUILD_TESTING)
	enable_testing()
	add_subdirectory(tests)
endif()
