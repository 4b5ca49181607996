cmake_minimum_required(VERSION 3.18)
project(graphtop VERSION 0.2.0 LANGUAGES C)

option(GT_WERROR "Treat warnings as errors" OFF)
set(GT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
option(GT_STATIC "Link the programs statically" OFF)
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The programs find the probe and plugins in this folder beside bin, installed or not.
# A wheel keeps out of lib, which `pip install --target` drops.
if(SKBUILD)
	set(CMAKE_INSTALL_LIBDIR libexec/graphtop)
else()
	set(CMAKE_INSTALL_LIBDIR lib)
endif()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
include(GNUInstallDirs)
if(SKBUILD)
	set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
endif()
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
if(GT_STATIC)
	include(cmake/static.cmake)
endif()
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
# A call that GLib 2.68 lacks then gives a warning on newer systems too.
target_compile_definitions(PkgConfig::GLIB INTERFACE
	GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libelf libdw)
find_library(IBERTY iberty REQUIRED)
find_program(SCDOC scdoc)

# Rows of tables leave out the members that are zero.
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-missing-field-initializers
	$<$<BOOL:${GT_WERROR}>:-Werror>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^arm")
	# There C has no unwind tables by default, and stacks would end at our first frame.
	add_compile_options(-funwind-tables)
endif()
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)

# What every module shares. Programs that tests inspect do without it, so they stay ordinary.
add_library(gt_options INTERFACE)
target_include_directories(gt_options INTERFACE ${PROJECT_SOURCE_DIR})
# A static link drops the sections that it does not use. Every build has them, to share objects.
target_compile_options(gt_options INTERFACE -ffunction-sections -fdata-sections)
if(GT_SANITIZE)
	set(sanitizers -fsanitize=${GT_SANITIZE} -fno-sanitize-recover=all)
	target_compile_options(gt_options INTERFACE ${sanitizers})
	target_link_options(gt_options INTERFACE ${sanitizers})
endif()

# All that a user runs or that gets preloaded, without the tests.
add_custom_target(programs)

# gt_module(NAME FOLDER DEPENDENCY...): a library of the C files in FOLDER.
function(gt_module name folder)
	file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
	add_library(${name} STATIC ${sources})
	target_link_libraries(${name} PUBLIC gt_options ${ARGN})
endfunction()

# gt_program(NAME DEPENDENCY...): a program of the C files in this folder, and its man page.
function(gt_program name)
	file(GLOB sources CONFIGURE_DEPENDS *.c)
	add_executable(${name} ${sources})
	target_link_libraries(${name} PRIVATE gt_cli ${ARGN})
	install(TARGETS ${name})
	add_dependencies(programs ${name})

	if(SCDOC)
		set(source ${PROJECT_SOURCE_DIR}/docs/man/${name}.1.scd)
		set(page ${PROJECT_BINARY_DIR}/${name}.1)
		add_custom_command(OUTPUT ${page} COMMAND ${SCDOC} < ${source} > ${page}
			DEPENDS ${source})
		add_custom_target(${name}-man ALL DEPENDS ${page})
		install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
	endif()
	install(FILES ${PROJECT_SOURCE_DIR}/ui/completion/graphtop.bash RENAME ${name}
		DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endfunction()

# gt_install_preloaded(NAME): also link it from lib/graphtop, for common/base/preload.c.
function(gt_install_preloaded name)
	set(link ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/graphtop/lib${name}.so)
	file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/graphtop)
	file(CREATE_LINK ../lib${name}.so ${link} SYMBOLIC)
	add_dependencies(programs ${name})
	install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBDIR})
	install(FILES ${link} DESTINATION ${CMAKE_INSTALL_LIBDIR}/graphtop)
endfunction()

include(cmake/guest.cmake)

add_subdirectory(common)
add_subdirectory(runtime)
add_subdirectory(runtime/agent)
add_subdirectory(symbolcheck)
add_subdirectory(inspector)
add_subdirectory(alignment)
add_subdirectory(preflight)
add_subdirectory(ui)

install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
include(cmake/notices.cmake)
include(cmake/package.cmake)

if(BUILD_TESTING)
	enable_testing()
	add_subdirectory(tests)
endif()
