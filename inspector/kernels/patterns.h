/* The rewrites of TensorFlow's optimiser that bring in new ops. */
#ifndef GT_KERNELS_PATTERNS_H
#define GT_KERNELS_PATTERNS_H
#include "inspector/kernels/plan.h"

#define GT_ONEDNN_LABEL "MklNameChangeOp"
enum {
	GT_MOST_PATTERN_STEPS = 4,
	GT_ONEDNN_NAMES = 2,
};

/** A pass of Grappler, which a session can turn off. */
struct gt_pass {
	const char *option; /**< In RewriterConfig. */
	unsigned field;	    /**< Its number there. */
};

enum gt_onednn {
	GT_ONEDNN_EITHER,
	GT_ONEDNN_OFF,
	GT_ONEDNN_ON,
};

struct gt_pattern {
	const char *creates;	    /**< Ops, with | between them. */
	const struct gt_pass *pass; /**< NULL if it is always done, on any device. */
	/**
	 * A chain of nodes, each the only consumer of the one before. Each step is ops with |
	 * between them, after ? if it is optional or + if it can repeat.
	 */
	const char *steps[GT_MOST_PATTERN_STEPS];
	const char *types; /**< For T of the first node. NULL for any. */
	enum gt_onednn onednn;
	const char *since; /**< A version of TensorFlow. */
	/** A further condition, or NULL. It may shorten the chain. */
	bool (*applies)(GPtrArray *chain);
	const char *type_list; /**< An attribute: the ops are made for each type in it. Or NULL. */
	const char *source;    /**< Where the kernel is in TensorFlow's tree, if that is known. */
};

/** In the order in which they get to claim nodes. The last has no `creates`. */
extern const struct gt_pattern gt_patterns[];

/** What oneDNN's version of @p op may be called, the likeliest first. The caller frees it. */
char *gt_onednn_name(const char *op, size_t index);

/** Whether an op is replaced before nodes are placed, so that it needs no kernel. */
bool gt_pattern_always_replaces(const char *op);

#endif
