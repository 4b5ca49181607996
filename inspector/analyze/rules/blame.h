/* Naming the processes and threads that a finding is about. */
#ifndef GT_BLAME_H
#define GT_BLAME_H
#include "inspector/analyze/graph/dependencies.h"

typedef bool (*gt_vertex_test)(const struct gt_vertex *vertex);

/** Whether @p vertex is a task or process that has exited or was never started. */
bool gt_vertex_is_absent(const struct gt_vertex *vertex);

/** Whether @p vertex is absent, or is a running process with no step pending. */
bool gt_vertex_is_absent_or_idle(const struct gt_vertex *vertex);

bool gt_vertex_waits_for_any(const struct gt_vertex *vertex, gt_vertex_test test);

/** Whether all that @p vertex waits for passes @p test. True if it waits for nothing. */
bool gt_vertex_waits_only_for(const struct gt_vertex *vertex, gt_vertex_test test);

/** Add as suspects the peers of @p vertex that pass @p test, and return their names. */
char *gt_blame_peers(struct gt_finding *finding, const struct gt_vertex *vertex,
		     gt_vertex_test test);

/** Make a suspect of the process that @p vertex is in, unless it is one already. */
void gt_blame_process_of(struct gt_finding *finding, const struct gt_vertex *vertex);

/** Make a suspect of a rank, and say where it is unless several have been described already. */
void gt_blame_rank(struct gt_finding *finding, const struct gt_process *rank);

/** Add as evidence the children of the waiting process that have exited unnoticed. */
void gt_blame_ended_children(struct gt_finding *finding,
			     const struct gt_dependencies *dependencies);

/** Say where @p thread is, as a sentence of evidence. */
void gt_finding_add_thread(struct gt_finding *finding, const struct gt_process *process,
			   const struct gt_thread *thread);

#endif
