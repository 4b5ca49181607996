/* The processes that were started together: a launcher, and all below it. */
#ifndef GT_FAMILY_H
#define GT_FAMILY_H
#include "common/process/process_tree.h"

/** Whether @p pid is graphtop or an ancestor, such as the user's shell. These are in no job. */
bool gt_pid_is_own_ancestor(int64_t pid);

/** The outermost launcher of @p pid, or @p pid itself. */
int64_t gt_family_head(int64_t pid);

/** Whether two processes are stages of one pipeline of a shell. */
bool gt_family_shares_group(int64_t a, int64_t b);

#endif
