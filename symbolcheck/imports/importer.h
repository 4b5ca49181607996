/*
 * One Python that imports modules. It follows the import statements that run at once, and loads the
 * native files that they reach, in their order.
 */
#ifndef GT_IMPORTS_IMPORTER_H
#define GT_IMPORTS_IMPORTER_H
#include "symbolcheck/causes/batch.h"
#include "symbolcheck/imports/failure.h"
#include "symbolcheck/imports/finder.h"

/** A failure that the importing code may or may not get past. */
struct gt_passed_failure {
	struct gt_import_failure *failure;
	enum gt_need need;
	const struct gt_package_tree *tree;
};

struct gt_importer {
	struct gt_batch *batch;
	struct gt_packages *packages;
	struct gt_finder *finder;
	struct gt_simulated_process *process;
	unsigned loads_at_start;
	GPtrArray *failures;
	GArray *passed;	     /**< Of gt_passed_failure. */
	GHashTable *modules; /**< Each gt_python_module that was reached, to its failure or NULL. */
	GHashTable *files;   /**< The same for the paths of native files. */
	GHashTable *working; /**< The trees of which a native file has loaded. */
	GHashTable
		*literals; /**< A tree to the gt_mention of libraries in what was reached of it. */
	unsigned depth;
	bool trusts_all_code; /**< Code that was not reached may load what a file needs. */
};

/** The arguments are borrowed. Freeing the importer leaves @p process as it was before. */
struct gt_importer *gt_importer_new(struct gt_batch *batch, struct gt_packages *packages,
				    struct gt_finder *finder, struct gt_simulated_process *process);
void gt_importer_free(struct gt_importer *importer);
typedef struct gt_importer gt_importer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_importer, gt_importer_free)

/** These return NULL on success. A failure belongs to the importer. */
struct gt_import_failure *gt_importer_import(struct gt_importer *importer, const char *name);
struct gt_import_failure *gt_importer_open(struct gt_importer *importer,
					   struct gt_package_tree *tree, const char *path);

/** Forget that the file at @p path failed, so that it is tried again. */
void gt_importer_forget(struct gt_importer *importer, const char *path);

#endif
