/* Really starting a runtime in a child, loading plugins into it, and reading its registry. */
#ifndef GT_TRIAL_H
#define GT_TRIAL_H
#include "common/base/child.h"
#include "common/installed/installation.h"

struct gt_trial_options {
	const char *const *plugins; /**< Paths, NULL-terminated; may be NULL. */
	bool separately;	    /**< Load each plugin in its own fork of the runtime. */
	bool skip_python;   /**< Open the libraries directly: quicker, but less like real use. */
	bool describe;	    /**< Add a last step, which opens a TensorFlow session. */
	int64_t limit_ns;   /**< For the start, and for each plugin. */
	const char *cpu;    /**< The model for qemu-user; may be NULL. */
	unsigned page_size; /**< The page size for qemu-user; may be 0. */
	const char *after_import; /**< Python statements to run then; may be NULL. */
};

enum gt_trial_end {
	GT_TRIAL_LOADED,
	GT_TRIAL_REFUSED,
	GT_TRIAL_CRASHED, /**< The process died or exited. */
	GT_TRIAL_TIMED_OUT,
	GT_TRIAL_NOT_TRIED,
};

/** The start of the runtime, or the loading of one plugin. */
struct gt_trial_step {
	enum gt_trial_end end;
	char *message;	       /**< Why it was refused, or how it died; else NULL. */
	char *output;	       /**< What it printed. Never NULL. */
	int signal;	       /**< The signal that killed it, or 0. */
	GBytes *ops, *kernels; /**< All that TensorFlow had registered by then, or NULL. */
	char *facts;	       /**< Only in the step of `describe`; see GT_AGENT_FACTS. */
};

/**
 * Returns a gt_trial_step for the start, one for each plugin, and one for `describe`. Fails if the
 * runtime could not be launched, or the emulator may have kept it from starting.
 */
GPtrArray *gt_trial_run(const struct gt_installation *installation,
			const struct gt_trial_options *options, GError **error);

/** Have the Python of @p installation import @p module. The caller clears @p ret. */
bool gt_trial_import(const struct gt_installation *installation, const char *module,
		     int64_t limit_ns, struct gt_child *ret, GError **error);

#endif
