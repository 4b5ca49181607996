/* Prints where one CPython version keeps what graphtop reads. Run by python-layouts. */
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <opcode.h>
#include <stddef.h>

#if PY_MINOR_VERSION == 7
#include <internal/pystate.h>
#else
#include <internal/pycore_pystate.h>
#endif

#if PY_MINOR_VERSION >= 9
#include <internal/pycore_interp.h>
#endif

#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#include <internal/pycore_runtime_structs.h>
#endif

#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
typedef _PyInterpreterFrame Frame;
#else
typedef PyFrameObject Frame;
#endif

#define PRINT(name, value) printf("\t.%s = %zu,\n", #name, (size_t)(value))
#define OFFSET(name, type, member) PRINT(name, offsetof(type, member))

static void print_threads(void)
{
	OFFSET(runtime_interpreters, _PyRuntimeState, interpreters.head);
	OFFSET(interpreter_next, PyInterpreterState, next);
	OFFSET(thread_id, PyThreadState, thread_id);
#if PY_MINOR_VERSION >= 13
	OFFSET(thread_frame, PyThreadState, current_frame);
#elif PY_MINOR_VERSION >= 11
	OFFSET(thread_cframe, PyThreadState, cframe);
	OFFSET(thread_frame, _PyCFrame, current_frame);
#else
	OFFSET(thread_frame, PyThreadState, frame);
#endif
}

static void print_exceptions(void)
{
	OFFSET(thread_handled, PyThreadState, exc_info);
	OFFSET(handled_value, _PyErr_StackItem, exc_value);
	OFFSET(handled_previous, _PyErr_StackItem, previous_item);
	OFFSET(exception_traceback, PyBaseExceptionObject, traceback);
}

static void print_frames(void)
{
#if PY_MINOR_VERSION >= 13
	OFFSET(frame_code, Frame, f_executable);
	OFFSET(frame_position, Frame, instr_ptr);
#elif PY_MINOR_VERSION >= 11
	OFFSET(frame_code, Frame, f_code);
	OFFSET(frame_position, Frame, prev_instr);
#else
	OFFSET(frame_code, Frame, f_code);
	OFFSET(frame_position, Frame, f_lasti);
#endif
#if PY_MINOR_VERSION >= 11
	OFFSET(frame_back, Frame, previous);
	OFFSET(frame_locals, Frame, localsplus);
	OFFSET(code_instructions, PyCodeObject, co_code_adaptive);
#else
	OFFSET(frame_back, Frame, f_back);
	OFFSET(frame_locals, Frame, f_localsplus);
#endif
#if PY_MINOR_VERSION >= 12
	OFFSET(frame_owner, Frame, owner);
#elif PY_MINOR_VERSION == 11
	OFFSET(frame_is_entry, Frame, is_entry);
#endif
	OFFSET(code_file, PyCodeObject, co_filename);
	OFFSET(code_name, PyCodeObject, co_name);
	OFFSET(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION >= 10
	OFFSET(code_lines, PyCodeObject, co_linetable);
#else
	OFFSET(code_lines, PyCodeObject, co_lnotab);
#endif
}

static void print_variables(void)
{
	OFFSET(frame_globals, Frame, f_globals);
	OFFSET(code_names, PyCodeObject, co_names);
#if PY_MINOR_VERSION >= 11
	OFFSET(code_variables, PyCodeObject, co_localsplusnames);
	OFFSET(code_handlers, PyCodeObject, co_exceptiontable);
	OFFSET(coroutine_frame, PyCoroObject, cr_iframe);
#else
	OFFSET(code_variables, PyCodeObject, co_varnames);
	OFFSET(code_bytes, PyCodeObject, co_code);
	OFFSET(frame_stack, Frame, f_valuestack);
	OFFSET(frame_block_count, Frame, f_iblock);
	OFFSET(frame_blocks, Frame, f_blockstack);
	OFFSET(coroutine_frame, PyCoroObject, cr_frame);
#endif
	OFFSET(function_code, PyFunctionObject, func_code);
	OFFSET(function_globals, PyFunctionObject, func_globals);
	OFFSET(function_closure, PyFunctionObject, func_closure);
}

/* The instructions that can close a loop, and the prefix for long jumps. */
static void print_jumps(void)
{
	const int jumps[] = {
#if PY_MINOR_VERSION <= 10
		JUMP_ABSOLUTE,
		POP_JUMP_IF_FALSE,
		POP_JUMP_IF_TRUE,
#elif PY_MINOR_VERSION == 11
		JUMP_BACKWARD,
		JUMP_BACKWARD_QUICK,
		POP_JUMP_BACKWARD_IF_FALSE,
		POP_JUMP_BACKWARD_IF_TRUE,
		POP_JUMP_BACKWARD_IF_NONE,
		POP_JUMP_BACKWARD_IF_NOT_NONE,
#elif PY_MINOR_VERSION <= 13
		JUMP_BACKWARD,
#else
		JUMP_BACKWARD,
		JUMP_BACKWARD_JIT,
		JUMP_BACKWARD_NO_JIT,
#endif
	};
	printf("\t.jumps = { ");
	for (size_t i = 0; i < sizeof jumps / sizeof *jumps; i++)
		printf("%s%d", i ? ", " : "", jumps[i]);
	puts(" },");
	PRINT(extended_argument, EXTENDED_ARG);
}

static void print_objects(void)
{
	PRINT(ascii_text, sizeof(PyASCIIObject));
	PRINT(compact_text, sizeof(PyCompactUnicodeObject));
	OFFSET(type_dict_offset, PyTypeObject, tp_dictoffset);
	OFFSET(type_cached_keys, PyHeapTypeObject, ht_cached_keys);
	OFFSET(dict_keys, PyDictObject, ma_keys);
	PRINT(digit_bytes, sizeof(digit));
}

int main(void)
{
	puts("{");
	PRINT(minor, PY_MINOR_VERSION);
	print_threads();
	print_exceptions();
	print_frames();
	print_variables();
	print_jumps();
	print_objects();
	puts("},");
	return 0;
}
