/* Which hooks matched a function in this build of TensorFlow, and were put in place. */
#ifndef GT_TFPROBE_BINDINGS_H
#define GT_TFPROBE_BINDINGS_H
#include "runtime/tensorflow/hooks.h"

/** One function that a hook has matched. Overloads get one each. */
struct gt_tfprobe_binding {
	const struct gt_tfprobe_hook *hook;
	uint32_t name_hash;
	gt_tfprobe_function real, wrapper;
	bool is_ambiguous; /**< Several libraries define the function. */
	bool is_patched, is_patched_in_own_library;
	bool takes_absl_status;
};

enum {
	GT_MOST_BINDINGS = 64
};
extern struct gt_tfprobe_binding gt_tfprobe_bindings[GT_MOST_BINDINGS];

/** Whether a hook for @p purpose is in place. */
bool gt_tfprobe_is_hooked(enum gt_tfprobe_purpose purpose);

/**
 * Report the runtime's name, and a gap for each missing hook. Only the first call does anything.
 */
void gt_tfprobe_announce(void);

/** Whether steps and their kernels can be followed. Valid after gt_tfprobe_announce(). */
bool gt_tfprobe_can_follow_kernels(void);

/** Call this in a child of fork(), whose fresh slots need an announcement of their own. */
void gt_tfprobe_bindings_after_fork(void);

#endif
