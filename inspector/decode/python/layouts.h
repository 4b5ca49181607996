#ifndef GT_PYTHON_LAYOUTS_H
#define GT_PYTHON_LAYOUTS_H
#include <stdint.h>

/** Byte offsets within CPython's structures. 0 where a version lacks the member. */
struct gt_python_layout {
	int minor;
	uint16_t runtime_interpreters, interpreter_next;
	uint16_t thread_id, thread_cframe, thread_frame;
	uint16_t thread_handled, handled_value, handled_previous, exception_traceback;
	uint16_t frame_code, frame_position, frame_back, frame_locals, frame_owner, frame_is_entry;
	uint16_t code_file, code_name, code_first_line, code_lines, code_instructions;
	uint16_t frame_globals, frame_stack, frame_block_count, frame_blocks, coroutine_frame;
	uint16_t code_names, code_variables, code_handlers, code_bytes;
	uint16_t function_code, function_globals, function_closure;
	uint8_t jumps[7], extended_argument; /**< Opcodes. The jumps end with 0. */
	uint16_t ascii_text, compact_text;
	uint16_t type_dict_offset, type_cached_keys, dict_keys, digit_bytes;
};

/** Return the layout of CPython 3.@p minor, or NULL. */
const struct gt_python_layout *gt_python_layout(int minor);

#endif
