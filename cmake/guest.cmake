# Libraries that are preloaded into programs of another machine, under qemu-user or on a board.

# The oldest processor that each port has run on: Raspberry Pi OS is hard-float ARMv6.
set(GT_GUEST_TRIPLETS aarch64-linux-gnu arm-linux-gnueabihf arm-linux-gnueabi)
set(GT_GUEST_FLAGS_aarch64-linux-gnu -mno-outline-atomics)
set(GT_GUEST_FLAGS_arm-linux-gnueabihf -marm -march=armv6+fp)
foreach(triplet ${GT_GUEST_TRIPLETS})
	# A cross compiler may be installed without its C library's headers, to build kernels.
	execute_process(COMMAND ${triplet}-gcc -E -include stdio.h -x c /dev/null
		RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
	if(NOT failed)
		set(GT_GCC_${triplet} ${triplet}-gcc)
	endif()
endforeach()

# gt_guest_library(NAME SOURCE... [LINK_OPTIONS OPTION...]): lib/libNAME.so for this build's
# machine, and lib/TRIPLET/libNAME.so for each other whose compiler is installed.
#
# It is not linked against libc, so it asks for no symbol version and takes what the program has.
# It must keep to functions that old versions of glibc export, which stat(), fcntl() and atexit()
# are not. On armhf it must not divide by a variable, since libgcc is built for ARMv7.
function(gt_guest_library name)
	cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK_OPTIONS)
	set(compile -fno-stack-protector -U_FORTIFY_SOURCE)
	set(link -nostdlib -Wl,-z,now,--no-as-needed ${arg_LINK_OPTIONS})
	set(libraries -l:libdl.so.2 -lgcc)
	foreach(source ${arg_UNPARSED_ARGUMENTS})
		get_filename_component(source ${source} ABSOLUTE)
		list(APPEND sources ${source})
	endforeach()

	add_library(${name} MODULE ${sources})
	target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
	target_compile_options(${name} PRIVATE
		${compile} ${GT_GUEST_FLAGS_${CMAKE_LIBRARY_ARCHITECTURE}})
	target_link_options(${name} PRIVATE ${link})
	target_link_libraries(${name} PRIVATE ${libraries})
	gt_install_preloaded(${name})

	get_directory_property(warnings COMPILE_OPTIONS)
	foreach(triplet ${GT_GUEST_TRIPLETS})
		if(NOT GT_GCC_${triplet} OR triplet STREQUAL CMAKE_LIBRARY_ARCHITECTURE)
			continue()
		endif()
		set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${triplet})
		# Depending on the native library makes this one follow changes to headers too.
		add_custom_command(OUTPUT ${folder}/lib${name}.so
			COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
			COMMAND ${GT_GCC_${triplet}} -std=gnu11 -O2 -g -shared -fPIC ${warnings}
				-D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I${PROJECT_SOURCE_DIR} ${compile}
				${GT_GUEST_FLAGS_${triplet}} ${sources} ${link} ${libraries}
				-o ${folder}/lib${name}.so
			DEPENDS ${name} ${sources} COMMAND_EXPAND_LISTS VERBATIM)
		list(APPEND guests ${folder}/lib${name}.so)
		install(FILES ${folder}/lib${name}.so DESTINATION ${CMAKE_INSTALL_LIBDIR}/${triplet})
	endforeach()
	add_custom_target(${name}-guests ALL DEPENDS ${guests})
	add_dependencies(programs ${name}-guests)
endfunction()
