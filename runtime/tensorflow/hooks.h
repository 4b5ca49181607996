/*
 * The functions of TensorFlow that the probe stands in front of. A mangled name spells out a
 * function's parameters, so matching it verifies the signature; what matches nothing is left out.
 */
#ifndef GT_PROBE_HOOKS_H
#define GT_PROBE_HOOKS_H
#include <stdbool.h>
#include <stdint.h>

typedef void (*gt_function)(void);

/** How a function is wrapped whose parameters the probe does not need to know. */
enum gt_forwarding {
	GT_OWN_WRAPPER,
	GT_FORWARD_CALL,
	GT_FORWARD_RUN_STEP,
	GT_FORWARD_NEW_KERNEL,
	GT_FORWARD_SERVER_START,
	GT_FORWARD_SERVER_JOIN,
};

/** Hooks that serve one purpose. Only if each group is met can the probe do its whole job. */
enum gt_purpose {
	GT_FOR_EXTRAS,
	GT_FOR_KERNEL_BEGIN,
	GT_FOR_KERNEL_END,
	GT_FOR_STEP_BEGIN,
	GT_FOR_GRAPH_END,
	GT_FOR_BRANCHES,
	GT_FOR_CALLS,
	GT_FOR_NEW_KERNELS,
	GT_FOR_SERVERS,
	GT_FOR_STEP_IDS,
	GT_PURPOSES,
};

struct gt_hook {
	const char *pattern; /**< A glob for the mangled name after its "_ZN10tensorflow". */
	enum gt_purpose purpose;
	gt_function wrapper, *real;
	enum gt_forwarding forwarding;
	const char *entry; /**< What a call through it is named. */
	/** For a function that may not be exported: its class's vtable, and a neighbour that is. */
	const char *vtable, *neighbour;
};

/** Ends with a NULL pattern. */
extern const struct gt_hook gt_hooks[];

#endif
