/* A pasted error: its causes, ranked, and proved where the runtime or the plugin is at hand. */
#ifndef GT_CAUSES_EXPLAIN_H
#define GT_CAUSES_EXPLAIN_H
#include "symbolcheck/causes/batch.h"

struct gt_explanation {
	char *symbol, *readable;		    /**< NULL if the error is of another kind. */
	char *plugin;				    /**< NULL if none is named. */
	const struct gt_simulated_runtime *runtime; /**< NULL if unused. Owned by the batch. */
	const struct gt_plugin_result *result;	    /**< Set if the plugin is here and fails. */
	GPtrArray *findings;
};

void gt_explanation_clear(struct gt_explanation *explanation);
typedef struct gt_explanation gt_explanation;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_explanation, gt_explanation_clear)

/** The package directory of a framework that a traceback passes through, if it is in @p root. */
char *gt_explanation_find_runtime(const struct gt_rootfs *root, const char *text);

/** Explain the error in @p text, which messages call @p name. Gaps are added to the batch. */
bool gt_explanation_make(struct gt_batch *batch, const char *name, const char *text,
			 struct gt_explanation *ret, GError **error);

#endif
