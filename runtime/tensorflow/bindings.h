/* Which hooks matched a function in this build of TensorFlow, and were put in place. */
#ifndef GT_PROBE_BINDINGS_H
#define GT_PROBE_BINDINGS_H
#include "runtime/tensorflow/hooks.h"

/** One function that a hook has matched. Overloads get one each. */
struct gt_binding {
	const struct gt_hook *hook;
	uint32_t name_hash;
	gt_function real, wrapper;
	bool is_ambiguous; /**< It has several definitions. */
	bool is_patched, is_patched_at_home;
	bool takes_absl_status;
};

enum {
	GT_MOST_BINDINGS = 64
};
extern struct gt_binding gt_bindings[GT_MOST_BINDINGS];

/** Whether a hook for @p purpose is in place. */
bool gt_hooks_serve(enum gt_purpose purpose);

/** Before the first report of a process: name the runtime, and the hooks that are missing. */
void gt_hooks_announce(void);

/** Whether steps and their kernels can be followed. Valid after gt_hooks_announce(). */
bool gt_hooks_follow_kernels(void);

/** Call this in a child of fork(), whose fresh slots need an announcement of their own. */
void gt_bindings_after_fork(void);

#endif
