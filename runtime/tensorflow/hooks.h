/*
 * The functions of TensorFlow that the probe intercepts. A mangled name encodes the parameter
 * types, so a match also verifies the signature. A hook that matches nothing is left out.
 */
#ifndef GT_TFPROBE_HOOKS_H
#define GT_TFPROBE_HOOKS_H
#include <stdbool.h>
#include <stdint.h>

typedef void (*gt_tfprobe_function)(void);

/** What the generic wrapper does around a function whose parameters the probe need not know. */
enum gt_tfprobe_forwarding {
	GT_OWN_WRAPPER,
	GT_FORWARD_CALL,
	GT_FORWARD_RUN_STEP,
	GT_FORWARD_NEW_KERNEL,
	GT_FORWARD_SERVER_START,
	GT_FORWARD_SERVER_JOIN,
};

/** What a hook is for. A purpose that has no working hook is reported as a gap. */
enum gt_tfprobe_purpose {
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

struct gt_tfprobe_hook {
	const char *pattern; /**< A glob for the mangled name after its "_ZN10tensorflow". */
	enum gt_tfprobe_purpose purpose;
	gt_tfprobe_function wrapper, *real;
	enum gt_tfprobe_forwarding forwarding;
	const char *entry; /**< The name under which its calls are reported. */
	/**
	 * For a method that may not be exported: its class's vtable, and an exported symbol that
	 * marks the library to search.
	 */
	const char *vtable, *library_marker;
};

/** Ends with a NULL pattern. */
extern const struct gt_tfprobe_hook gt_tfprobe_hooks[];

#endif
