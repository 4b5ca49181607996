/* The rewrites of TensorFlow's optimiser that bring in new ops. */
#ifndef GT_KERNELS_PATTERNS_H
#define GT_KERNELS_PATTERNS_H
#include "inspector/kernels/tensorflow/plan.h"

#define GT_ONEDNN_LABEL "MklNameChangeOp"
enum {
	GT_MOST_PATTERN_STEPS = 4,
	GT_ONEDNN_NAMES = 2,
};

/** A pass of Grappler, which a session can turn off. */
struct gt_grappler_pass {
	const char *option; /**< In RewriterConfig. */
	unsigned field;	    /**< The option's field number. */
};

enum gt_onednn {
	GT_ONEDNN_EITHER,
	GT_ONEDNN_OFF,
	GT_ONEDNN_ON,
};

struct gt_grappler_pattern {
	const char *creates;		     /**< The ops that it creates, separated by |. */
	const struct gt_grappler_pass *pass; /**< NULL if it is always done, on any device. */
	/**
	 * A chain of nodes, each the only consumer of the one before. Each step is ops with |
	 * between them, after ? if it is optional or + if it can repeat.
	 */
	const char *steps[GT_MOST_PATTERN_STEPS];
	const char *types; /**< The types allowed for T of the first node. NULL for any. */
	enum gt_onednn onednn;
	const char *since; /**< The first version of TensorFlow that does it, or NULL. */
	/** A further condition, or NULL. It may shorten the chain. */
	bool (*applies)(GPtrArray *chain);
	const char *type_list; /**< If set, the ops are created for each type in this attribute. */
	const char *source;    /**< Where the kernel is in TensorFlow's tree, if that is known. */
};

/** The patterns, in the order in which they are applied. The last has no `creates`. */
extern const struct gt_grappler_pattern gt_grappler_patterns[];

/**
 * Possible name number @p index of oneDNN's version of @p op, likeliest first. The caller frees it.
 */
char *gt_onednn_name(const char *op, size_t index);

/** Whether an op is replaced before nodes are placed, so that it needs no kernel. */
bool gt_grappler_pattern_always_replaces(const char *op);

#endif
