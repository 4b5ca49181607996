gt_module(gt_model model gt_base)
gt_module(gt_decode decode gt_model gt_process)
# The name of every system call, from the C library's own list.
execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include sys/syscall.h -x c /dev/null
	OUTPUT_VARIABLE macros)
string(REGEX MATCHALL " SYS_[a-z0-9_]+ __NR" syscalls "${macros}")
list(FILTER syscalls EXCLUDE REGEX sync_file_range2) # a second name, on 32-bit ARM
list(TRANSFORM syscalls REPLACE " SYS_(.*) __NR" "[SYS_\\1] = \"\\1\",\n")
list(JOIN syscalls "" syscalls)
file(GENERATE OUTPUT syscall_names.inc CONTENT "${syscalls}")
target_include_directories(gt_decode PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
gt_module(gt_decode_python decode/python gt_decode)
gt_module(gt_decode_tensorflow frameworks/tensorflow gt_decode gt_tensorflow)
gt_module(gt_source source gt_decode_python gt_decode_tensorflow gt_slots)
gt_module(gt_collect collect gt_model)
gt_module(gt_supervise supervise gt_analyze gt_source)
gt_module(gt_analyze analyze gt_model)
file(GLOB analyze_sources CONFIGURE_DEPENDS analyze/*/*.c)
target_sources(gt_analyze PRIVATE ${analyze_sources})

# Generated while configuring, so that the linter finds the header without a build.
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)
set(schema inspector/kernels/tensorflow/read/tensorflow)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${schema}.proto)
if(${PROJECT_SOURCE_DIR}/${schema}.proto IS_NEWER_THAN ${generated}/${schema}.pb-c.c)
	execute_process(COMMAND ${PROTOC_C} --c_out=${generated} ${schema}.proto
		WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
gt_module(gt_kernels kernels gt_model PkgConfig::PROTOBUF_C)
gt_module(gt_kernels_tensorflow_read kernels/tensorflow/read gt_kernels)
target_sources(gt_kernels_tensorflow_read PRIVATE ${generated}/${schema}.pb-c.c)
target_include_directories(gt_kernels_tensorflow_read SYSTEM PUBLIC ${generated})
gt_module(gt_kernels_tensorflow kernels/tensorflow gt_kernels_tensorflow_read gt_installed)
# The table of rewrites leaves out the members that are zero.
target_compile_options(gt_kernels_tensorflow PRIVATE -Wno-missing-field-initializers)
