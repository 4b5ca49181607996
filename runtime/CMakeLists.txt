# Everything here runs inside other people's processes, and links libc only.
file(GLOB runtime_sources CONFIGURE_DEPENDS *.c)

# Forwarding a call depends on the calling convention, so the probe has a folder for each.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
	set(convention x86_64)
	set(first_glibc 2.2.5)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
	set(convention arm64)
	set(first_glibc 2.17)
	enable_language(ASM)
endif()

if(convention)
	file(GENERATE OUTPUT old_libpthread.map CONTENT "GLIBC_${first_glibc} { global: pthread_*; local: *; };\n")
	add_library(old_libpthread MODULE old_libpthread/stub.c)
	target_link_options(old_libpthread PRIVATE
		LINKER:-soname,libpthread.so.0,--version-script=${CMAKE_CURRENT_BINARY_DIR}/old_libpthread.map)
	set_target_properties(old_libpthread PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

# gt_resident(TARGET MAP): a library that exports only MAP and stays, as its thread does.
function(gt_resident target map)
	target_link_options(${target} PRIVATE
		LINKER:-z,nodelete,-z,now,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${map})
	set_target_properties(${target} PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${map})
	target_compile_options(${target} PRIVATE -fno-plt -fno-semantic-interposition)
	if(convention AND (NOT GT_SANITIZE OR target STREQUAL graphtop-probe))
		target_compile_options(${target} PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/old_glibc.h)
		target_link_options(${target} PRIVATE LINKER:--no-as-needed $<TARGET_FILE:old_libpthread>)
		add_dependencies(${target} old_libpthread)
	endif()
endfunction()

add_library(graphtop_shared SHARED ${runtime_sources})
gt_resident(graphtop_shared runtime.map)
target_link_libraries(graphtop_shared PRIVATE gt_slots Threads::Threads)
target_include_directories(graphtop_shared PUBLIC
	$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
	$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(graphtop_shared PROPERTIES
	OUTPUT_NAME graphtop-runtime EXPORT_NAME runtime SOVERSION 1)

# What this project's own programs link.
if(GT_STATIC)
	file(GLOB slots_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/common/freestanding/slots/*.c)
	add_library(graphtop_runtime STATIC ${runtime_sources} ${slots_sources})
	target_link_libraries(graphtop_runtime PRIVATE gt_options Threads::Threads)
	target_include_directories(graphtop_runtime PUBLIC include)
	set_target_properties(graphtop_runtime PROPERTIES
		OUTPUT_NAME graphtop-runtime ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
else()
	add_library(graphtop_runtime ALIAS graphtop_shared)
endif()

# The probe has its own copy of the library, and no sanitizer, since it is preloaded into anything.
if(convention)
	set(freestanding ${PROJECT_SOURCE_DIR}/common/freestanding)
	file(GLOB probe_sources CONFIGURE_DEPENDS
		tensorflow/*.c tensorflow/${convention}/*.[cS] ${freestanding}/*.c
		${freestanding}/layout/*.c ${freestanding}/slots/*.c ${freestanding}/tensorflow/*.c)
	add_library(graphtop-probe MODULE ${probe_sources} ${runtime_sources})
	gt_resident(graphtop-probe tensorflow/probe.map)
	target_include_directories(graphtop-probe PRIVATE ${PROJECT_SOURCE_DIR} include)
	target_link_libraries(graphtop-probe PRIVATE Threads::Threads)
	set_target_properties(graphtop-probe PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
	# Otherwise the versions that old_glibc.h asks for reach only one part of the code.
	target_link_options(graphtop-probe PRIVATE $<$<C_COMPILER_ID:GNU>:-flto-partition=one>)
	gt_install_preloaded(graphtop-probe)
endif()

add_subdirectory(executor)
if(GT_STATIC)
	target_sources(graphtop-example PRIVATE
		executor/plugins/linear.c ${PROJECT_SOURCE_DIR}/cmake/static_plugin.c)
	target_link_options(graphtop-example PRIVATE
		LINKER:--wrap=dlopen,--wrap=dlsym,--wrap=dlclose,--wrap=dlerror)
	set_target_properties(graphtop-example PROPERTIES INSTALL_RPATH "")
endif()

# A wheel has only what its programs need. The rest is for building against the library.
if(SKBUILD)
	if(NOT GT_STATIC)
		install(TARGETS graphtop_shared LIBRARY NAMELINK_SKIP)
	endif()
	return()
endif()
if(GT_STATIC)
	install(TARGETS graphtop_runtime)
endif()
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/graphtop)
file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(graphtop-runtime.pc.in graphtop-runtime.pc @ONLY)
write_basic_package_version_file(graphtop-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS graphtop_shared EXPORT graphtop)
install(EXPORT graphtop NAMESPACE graphtop:: FILE graphtop-config.cmake DESTINATION ${package})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/graphtop-config-version.cmake DESTINATION ${package})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/graphtop-runtime.pc
	DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY include/ TYPE INCLUDE)
