/* The files of one system, each parsed once however many processes are modelled on it. */
#ifndef GT_SYSTEM_H
#define GT_SYSTEM_H
#include "common/rootfs/rootfs.h"
#include "symbolcheck/loader/dso.h"

struct gt_system {
	const struct gt_rootfs *root;
	GHashTable *objects;	 /**< By device and inode. */
	GHashTable *cache;	 /**< ld.so.cache: a name to its paths. Read on first use. */
	GHashTable *tuned_cache; /**< The same, for copies that suit only some processors. */
	char *cache_bytes;
	GHashTable *interpreters; /**< The gt_interpreter for each loader and machine; or NULL. */
	GHashTable *tuned_directories; /**< A directory to its subdirectories for processors. */
	GPtrArray *gaps; /**< Where a result depends on a processor that is not known. */
	GError *starved; /**< Set once a file did not fit in memory. No result holds after that. */
	GHashTable *listings; /**< The libraries of each directory that has been searched whole. */
};

struct gt_system *gt_system_new(const struct gt_rootfs *root);
void gt_system_free(struct gt_system *system);
typedef struct gt_system gt_system;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_system, gt_system_free)

/**
 * Returns a new reference to the DSO at @p path in @p root, which may be a wheel or this machine.
 * With @p keep, the system caches it. The error is GT_ERROR_IO if there is no such file.
 */
struct gt_dso *gt_system_open(struct gt_system *system, const struct gt_rootfs *root,
			      const char *path, bool keep, GError **error);

void gt_system_release_pages(struct gt_system *system);

/** The paths that ld.so.cache gives for @p name, for any machine; NULL if none. */
const GPtrArray *gt_system_cached(struct gt_system *system, const char *name, bool is_tuned);

#endif
