gt_module(gt_model model gt_common)
gt_module(gt_decode decode gt_model gt_target)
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
gt_module(gt_decode_tensorflow decode/tensorflow gt_decode gt_tensorflow)
gt_module(gt_source source gt_decode_python gt_decode_tensorflow gt_slots)
gt_module(gt_analyze analyze gt_model)
