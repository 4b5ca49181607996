/* What one look at a job learns of all processes on this host. Each part is read when needed. */
#ifndef GT_PROC_INDEX_H
#define GT_PROC_INDEX_H
#include "common/process/descriptors.h"
#include "common/process/process_tree.h"

struct gt_proc_index {
	struct gt_holders *holders;
	struct gt_process_tree *tree;
	GHashTable *semaphores; /**< By pid, the inodes of the POSIX semaphores that it maps. */
	GHashTable *tcp_tables; /**< By network namespace. */
};

struct gt_proc_index *gt_proc_index_new(void);
void gt_proc_index_free(struct gt_proc_index *index);
typedef struct gt_proc_index gt_proc_index;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_proc_index, gt_proc_index_free)

/** The TCP sockets that @p pid can see, as from gt_tcp_sockets(). The caller unrefs them. */
GArray *gt_proc_index_tcp_sockets(struct gt_proc_index *index, int pid);

/** Whether a mapping with this @p name is a named semaphore. */
bool gt_is_semaphore_file(const char *name);

/** The pids (int64_t) of the relatives of @p pid that have mapped the semaphore with @p inode. */
GArray *gt_proc_index_find_semaphore(struct gt_proc_index *index, int64_t pid, uint64_t inode);

#endif
