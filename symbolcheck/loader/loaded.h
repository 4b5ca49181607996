#ifndef GT_LOADER_LOADED_H
#define GT_LOADER_LOADED_H
#include "common/rootfs/rootfs.h"
#include "symbolcheck/loader/dso.h"

/** How the loader came to a library. */
enum gt_route {
	GT_ROUTE_NAMED, /**< It was asked for by its path. */
	GT_ROUTE_PRELOAD,
	GT_ROUTE_RPATH,
	GT_ROUTE_PROGRAM_RPATH,
	GT_ROUTE_LIBRARY_PATH,
	GT_ROUTE_RUNPATH,
	GT_ROUTE_SYSTEM,
};

/** A DSO as one simulated process has loaded it, like glibc's struct link_map. */
struct gt_loaded_dso {
	struct gt_dso *object;
	struct gt_rootfs_path place;  /**< The path by which it was found. */
	const char *name;	      /**< The base name of that path. */
	struct gt_loaded_dso *loader; /**< The DSO whose DT_NEEDED named it, or NULL. */
	enum gt_route route;
	GPtrArray *dependencies; /**< The libraries that it needs and that were found. */
	GArray *search_path;	 /**< Private: the directories of its RPATH or RUNPATH. */
};

struct gt_loaded_dso *gt_loaded_dso_new(struct gt_dso *owned, const struct gt_rootfs *root,
					const char *path);
void gt_loaded_dso_free(struct gt_loaded_dso *loaded);

#endif
