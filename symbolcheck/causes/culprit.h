/* The library that should have had a missing symbol or version, and any good copy that it hides. */
#ifndef GT_CAUSES_CULPRIT_H
#define GT_CAUSES_CULPRIT_H
#include "common/installed/packages.h"
#include "symbolcheck/loader/process.h"

struct gt_culprit {
	struct gt_loaded_dso *library; /**< NULL if none can be told. */
	struct gt_loaded_dso *hidden;  /**< NULL if there is none. Owned. */
	GPtrArray *in_the_way; /**< The preloaded files or the directories that come before that. */
	bool has_other_string_abi;
};

struct gt_culprit gt_culprit_find(struct gt_packages *packages, struct gt_load *load,
				  const struct gt_obstacle *missing);
void gt_culprit_clear(struct gt_culprit *culprit);

#endif
