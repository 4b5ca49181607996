/* A private temporary directory, which is removed even if this process is killed. */
#ifndef GT_SCRATCH_H
#define GT_SCRATCH_H
#include <sys/types.h>

#include "common/base/error.h"

struct gt_scratch {
	char *path;  /**< Absolute, with no symbolic links. */
	int pipe_fd; /**< Closing it makes the cleaner process remove the directory. */
	pid_t cleaner_pid;
	bool is_large; /**< If the owner sets this, freeing does not wait for the removal. */
};

struct gt_scratch *gt_scratch_new(GError **error);
void gt_scratch_free(struct gt_scratch *scratch);
typedef struct gt_scratch gt_scratch;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_scratch, gt_scratch_free)

/** Remove a file, or a directory with all that is in it. Links are not followed. */
void gt_remove_recursively(const char *path);

#endif
