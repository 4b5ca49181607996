/* Whether one plugin will load into one runtime, and if not, why. */
#ifndef GT_VERDICT_H
#define GT_VERDICT_H
#include "common/base/finding.h"
#include "common/installed/trial.h"
#include "symbolcheck/causes/runtime.h"

struct gt_verdict {
	char *path; /**< As the user knows it. */
	struct gt_location place;
	const struct gt_runtime *runtime; /**< NULL if the file is no library at all. */
	bool loads;
	bool is_dependency;    /**< It loads through another, and is not to be tried alone. */
	GPtrArray *unresolved; /**< Mangled, in the loader's order. */
	GPtrArray *findings;   /**< The root cause first. */
	struct gt_fingerprint fingerprint;
	GPtrArray *brings_in; /**< The gt_object of each library that it adds to the process. */

	/** The runtime before and after it was really loaded, or NULL. They belong to `trial`. */
	const struct gt_trial_step *before, *after;
	GPtrArray *trial;
};

struct gt_verdict *gt_verdict_new(const char *path, const struct gt_rootfs *root,
				  const char *place);
void gt_verdict_free(struct gt_verdict *verdict);
typedef struct gt_verdict gt_verdict;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_verdict, gt_verdict_free)

/** Fails for any file that dlopen() would not take for a library. */
struct gt_object *gt_plugin_open(struct gt_system *system, const struct gt_location *place,
				 GError **error);

/** The framework that @p plugin is made for, or NULL. */
const struct gt_framework_files *gt_plugin_framework(struct gt_object *plugin);

/** @p is_named: the user means it as a plugin, and it is not just one file of a package. */
void gt_verdict_judge(struct gt_verdict *verdict, const struct gt_runtime *runtime,
		      struct gt_object *plugin, bool is_named);

/** Takes ownership of @p finding, which may be NULL. */
void gt_verdict_add(struct gt_verdict *verdict, struct gt_finding *finding);

#endif
