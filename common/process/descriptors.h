/* Which processes of this host hold a pipe, a socket or the lock on a file. */
#ifndef GT_DESCRIPTORS_H
#define GT_DESCRIPTORS_H
#include "common/base/base.h"

/** Reads /proc once, when first asked. */
struct gt_holders *gt_holders_new(void);
void gt_holders_free(struct gt_holders *holders);
typedef struct gt_holders gt_holders;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_holders, gt_holders_free)

/**
 * The pids (int) that have a descriptor that points to @p link, such as "socket:[4121]".
 * @p mode is O_RDONLY, O_WRONLY, or O_RDWR for either.
 */
GArray *gt_holders_find(struct gt_holders *holders, const char *link, int mode);

/** The pids (int) that hold a lock on the file @p path, whose @p inode may be 0 if unknown. */
GArray *gt_holders_find_lock(struct gt_holders *holders, const char *path, uint64_t inode);

#endif
