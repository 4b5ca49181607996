#ifndef GT_LOADER_LOADED_H
#define GT_LOADER_LOADED_H
#include "common/rootfs/rootfs.h"
#include "symbolcheck/loader/dso.h"

/** An object in a process. */
struct gt_loaded_dso {
	struct gt_dso *object;
	struct gt_rootfs_path place;  /**< As it was found. */
	const char *name;	      /**< The last part of that. */
	struct gt_loaded_dso *loader; /**< Whose DT_NEEDED brought it in, or NULL. */
	GPtrArray *dependencies;      /**< Those that were found. */
	GArray *search_path;	      /**< Private: the directories of its RPATH or RUNPATH. */
};

struct gt_loaded_dso *gt_loaded_dso_new(struct gt_dso *owned, const struct gt_rootfs *root,
					const char *path);
void gt_loaded_dso_free(struct gt_loaded_dso *loaded);

#endif
