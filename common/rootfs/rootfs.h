/*
 * A root file system: this machine's, a directory, or an image unpacked into a private directory.
 * Paths are as a program running there would give them, and never lead outside.
 */
#ifndef GT_ROOTFS_ROOTFS_H
#define GT_ROOTFS_ROOTFS_H
#include "common/base/base.h"
#include "common/base/scratch.h"

struct gt_rootfs {
	char *image;		    /**< As the user named it; NULL for this machine. */
	char *directory;	    /**< Where "/" is; empty for this machine. */
	struct gt_scratch *scratch; /**< Set if `directory` is our own temporary copy. */
	GPtrArray *gaps; /**< The parts of an image that were not read. NULL for this machine. */
	GHashTable *plain_places; /**< Private: directories known to be no links; may be NULL. */
	char **settings; /**< NAME=VALUE that a container image gives its programs; or NULL. */
};

struct gt_rootfs_path {
	const struct gt_rootfs *root;
	char *path;
};

/** The root file system of this machine. It is never freed. */
struct gt_rootfs *gt_rootfs_local(void);

/** Open a directory, archive, file system, disk or container image, packed or not. NULL is this
 * machine. */
struct gt_rootfs *gt_rootfs_open(const char *image, GError **error);

/** Which of the systems in an image to read. Any member may be zero. */
struct gt_rootfs_choice {
	unsigned partition;   /**< Of a disk, from 1. */
	const char *platform; /**< Of a container image, such as "linux/arm64"; or its tag. */
	/** Otherwise the first of these that it has, separated by spaces; or else this machine's.
	 */
	const char *usual_platforms;
};

struct gt_rootfs *gt_rootfs_open_choice(const char *image, const struct gt_rootfs_choice *choice,
					GError **error);

/** Whether it has /usr, /lib or /bin. */
bool gt_rootfs_has_system(const struct gt_rootfs *root);

/** Unpack only the files whose paths match one of the NULL-terminated @p globs. */
struct gt_rootfs *gt_rootfs_open_part(const char *archive, const char *const *globs,
				      GError **error);

void gt_rootfs_free(struct gt_rootfs *root);
typedef struct gt_rootfs gt_rootfs;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_rootfs, gt_rootfs_free)

/**
 * Replace a directory by a temporary copy whose links cannot lead outside, so programs can run in
 * it.
 */
bool gt_rootfs_make_private(struct gt_rootfs *root, GError **error);

/** Like realpath(), inside the root: NULL with errno set if there is no such file. */
char *gt_rootfs_resolve(const struct gt_rootfs *root, const char *path);

/** The path by which this process can open @p path, or NULL with errno set. */
char *gt_rootfs_locate(const struct gt_rootfs *root, const char *path);

bool gt_rootfs_test(const struct gt_rootfs *root, const char *path, GFileTest test);

/** The contents of a regular file of up to GT_MAX_TEXT_BYTES, or NULL. @p size may be NULL. */
char *gt_rootfs_read(const struct gt_rootfs *root, const char *path, size_t *size);

/** The paths of the entries of @p directory whose names match @p glob, sorted. */
GPtrArray *gt_rootfs_list(const struct gt_rootfs *root, const char *directory, const char *glob);

/**
 * The paths of all regular files at or under @p top, sorted. Links below it are not followed.
 * A directory that may not be read, or is another file system, is added to @p gaps by its path.
 */
GPtrArray *gt_rootfs_walk(const struct gt_rootfs *root, const char *top, GPtrArray *gaps);

#endif
