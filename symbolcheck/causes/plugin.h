/* Whether one plugin will load into one runtime, and if not, why. */
#ifndef GT_CAUSES_PLUGIN_H
#define GT_CAUSES_PLUGIN_H
#include "common/base/finding.h"
#include "common/installed/trial.h"
#include "symbolcheck/causes/runtime.h"

struct gt_plugin_result {
	char *path; /**< As the user knows it. */
	struct gt_rootfs_path place;
	const struct gt_simulated_runtime *runtime; /**< NULL if the file is no library at all. */
	bool loads;
	bool is_dependency;    /**< It loads only as a dependency, so is not tried alone. */
	bool is_optional;      /**< It does not load, but its package does without it. */
	bool is_untried;       /**< It was to be really loaded, and that could not be done. */
	GPtrArray *unresolved; /**< Mangled, in the loader's order. */
	GPtrArray *findings;   /**< The root cause first. */
	struct gt_fingerprint fingerprint;
	GPtrArray *dependencies; /**< The gt_dso of each library that it adds to the process. */

	/** The runtime before and after it was really loaded, or NULL. They belong to `trial`. */
	const struct gt_trial_step *before, *after;
	GPtrArray *trial;
};

struct gt_plugin_result *gt_plugin_result_new(const char *path, const struct gt_rootfs *root,
					      const char *place);
void gt_plugin_result_free(struct gt_plugin_result *result);
typedef struct gt_plugin_result gt_plugin_result;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_plugin_result, gt_plugin_result_free)

/** Fails for any file that dlopen() would not take for a library. */
struct gt_dso *gt_plugin_open(struct gt_system *system, const struct gt_rootfs_path *place,
			      GError **error);

/** The framework that @p plugin is made for, or NULL. */
const struct gt_framework_files *gt_plugin_framework(struct gt_dso *plugin);

/**
 * Predict from the files whether @p plugin loads. @p is_named says that the user named it as a
 * plugin, so it must have an entry point.
 */
void gt_plugin_result_predict(struct gt_plugin_result *result,
			      const struct gt_simulated_runtime *runtime, struct gt_dso *plugin,
			      bool is_named);

/** Takes ownership of @p finding, which may be NULL. */
void gt_plugin_result_add(struct gt_plugin_result *result, struct gt_finding *finding);

#endif
