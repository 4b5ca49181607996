/* A vertex of the wait graph in words. The caller frees the results. */
#ifndef GT_VIEW_VERTEX_H
#define GT_VIEW_VERTEX_H
#include "inspector/analyze/diagnosis.h"

/** Name the vertex: "sync_token_q_Dequeue", "thread loader". */
char *gt_vertex_title(const struct gt_vertex *vertex);

/** Say what the vertex does, or return "" if its title and edges already show that. */
char *gt_vertex_remark(const struct gt_vertex *vertex);

/** Whether @p vertex is a process or task that an error blames. */
bool gt_vertex_is_blamed(const struct gt_diagnosis *diagnosis, const struct gt_vertex *vertex);
bool gt_view_is_blamed(const struct gt_diagnosis *diagnosis, int64_t pid, const char *task);

/** "train_loop train.py:10", or the thread's name if it has no stack. */
char *gt_view_caller_name(const struct gt_process *process, const struct gt_thread *thread);

#endif
