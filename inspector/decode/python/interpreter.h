/* Finding CPython in a process: its version, its thread states and its GIL. */
#ifndef GT_PYTHON_INTERPRETER_H
#define GT_PYTHON_INTERPRETER_H
#include "common/process/target.h"
#include "inspector/decode/python/objects.h"

struct gt_interpreter {
	struct gt_python_heap heap;
	GArray *thread_states; /**< Addresses, newest first. */
	uint64_t runtime, runtime_size;
	uint64_t data, data_size; /**< Its global variables. */
};

struct gt_gil {
	uint64_t start, end;
	uint64_t holder; /**< A thread state, or 0 if the GIL is free. */
};

/** Returns false if there is no Python. Also sets @p error if there is one but it is unreadable. */
bool gt_interpreter_init(struct gt_interpreter *interpreter, struct gt_target *target,
			 GError **error);
void gt_interpreter_clear(struct gt_interpreter *interpreter);

/** Returns false if there is no GIL yet: up to 3.8 it may be created with the second thread. */
bool gt_interpreter_gil(const struct gt_interpreter *interpreter, struct gt_gil *ret);

/** The addresses (uint64_t) of the Python functions that handle signals. */
GArray *gt_interpreter_signal_handlers(const struct gt_interpreter *interpreter);

/** The main interpreter's sys.modules, or 0. */
uint64_t gt_interpreter_modules(const struct gt_interpreter *interpreter);

#endif
