pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(LIBUNWIND_PTRACE REQUIRED IMPORTED_TARGET libunwind-ptrace libunwind-generic)
find_program(GT_PYTEST pytest DOC "The pytest that runs the end-to-end tests")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(gt_test_support STATIC unit/support.c)
target_link_libraries(gt_test_support PUBLIC gt_source gt_view PkgConfig::CMOCKA)
target_compile_definitions(gt_test_support PUBLIC
	GT_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures"
	GT_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
	get_filename_component(program ${source} NAME_WE)
	string(REPLACE "test_" "unit-" name ${program})
	add_executable(${program} ${source})
	target_link_libraries(${program} PRIVATE gt_test_support)
	add_test(NAME ${name} COMMAND ${program})
endforeach()
target_link_libraries(test_unwind PRIVATE PkgConfig::LIBUNWIND_PTRACE)
target_link_libraries(test_instruction PRIVATE gt_alignment)
target_link_libraries(test_runtime PRIVATE graphtop_runtime)
target_link_libraries(test_models PRIVATE gt_kernels_formats)

add_subdirectory(unit/executor)
add_subdirectory(fuzz)

# One program to inspect, built both ways that a frame can be laid out.
foreach(program waits waits_fp)
	add_executable(${program} fixtures/waits.c)
	target_link_libraries(${program} PRIVATE Threads::Threads)
endforeach()
target_compile_options(waits PRIVATE -O2 -fomit-frame-pointer -fno-optimize-sibling-calls)
target_compile_options(waits_fp PRIVATE -O2 -fno-omit-frame-pointer -fno-optimize-sibling-calls)

# The tests build these as they need them. This is for the warnings and the linter.
add_library(model_fixtures OBJECT fixtures/models/plugin.c fixtures/models/reduce.c
	fixtures/models/stand_in.c)

add_library(driver_stand_in MODULE fixtures/driver_stand_in.c)
set_target_properties(driver_stand_in PROPERTIES OUTPUT_NAME cuda C_VISIBILITY_PRESET default
	LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_library(gpu_stand_in MODULE fixtures/gpu_stand_in.c)
set_target_properties(gpu_stand_in PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 C_VISIBILITY_PRESET default
	LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} LINK_OPTIONS -Wl,-soname,libcuda.so.1)
add_executable(no_tracing fixtures/no_tracing.c)
add_executable(opener fixtures/plugins/opener.c)
target_link_libraries(opener PRIVATE ${CMAKE_DL_LIBS})

# With its own copy of the library, because a sanitizer would replace the allocator that it jams.
file(GLOB plain_runtime CONFIGURE_DEPENDS ../runtime/*.c ../common/freestanding/slots/*.c)
add_executable(host fixtures/host.c ${plain_runtime})
target_include_directories(host PRIVATE .. ../runtime/include)
target_link_libraries(host PRIVATE Threads::Threads)

# Only cross compilers build these. This target gives clang-tidy their flags.
file(GLOB arm_sources CONFIGURE_DEPENDS arm/*.c ../cmake/*.c ../runtime/tensorflow/arm64/*.c)
add_library(arm_sources OBJECT EXCLUDE_FROM_ALL ${arm_sources})
target_link_libraries(arm_sources PRIVATE gt_options graphtop_runtime)

add_test(NAME layers COMMAND ${PROJECT_SOURCE_DIR}/scripts/check_layers.py ${PROJECT_SOURCE_DIR})

# The tests mostly wait, so three run at once.
function(gt_e2e name markers)
	add_test(NAME e2e-${name} COMMAND ${GT_PYTEST} -q -n 3 -m ${markers} ${ARGN}
		WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
	set_tests_properties(e2e-${name} PROPERTIES
		ENVIRONMENT "GT_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
endfunction()
gt_e2e(processes "not wheel and not tf1 and not torch and not nccl and not gpu and not jax and not edge and not package and not plain and not arm")
gt_e2e(plain "plain")
gt_e2e(wheel "wheel and not keras")
gt_e2e(keras "keras")
gt_e2e(tf1 "tf1")
gt_e2e(torch "torch")
gt_e2e(jax "jax")
gt_e2e(edge "edge")
gt_e2e(package "package")
gt_e2e(sample "sample")
gt_e2e(arm "arm" --dist loadgroup)
