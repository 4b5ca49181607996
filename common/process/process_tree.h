/* Who started whom on this host, as of one reading of /proc. */
#ifndef GT_PROCESS_TREE_H
#define GT_PROCESS_TREE_H
#include "common/base/base.h"

/** /proc is read at the first query. */
struct gt_process_tree *gt_process_tree_new(void);
void gt_process_tree_free(struct gt_process_tree *tree);
typedef struct gt_process_tree gt_process_tree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_process_tree, gt_process_tree_free)

/** Pids (int64_t), ascending and without our own. The tree owns them. */
const GArray *gt_process_tree_children(struct gt_process_tree *tree, int64_t pid);

/** Pids (int64_t), parents before their children. The caller owns them. */
GArray *gt_process_tree_descendants(struct gt_process_tree *tree, int64_t pid);

#endif
