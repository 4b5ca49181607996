/* Naming the processes and threads that a finding is about. */
#ifndef GT_BLAME_H
#define GT_BLAME_H
#include "inspector/analyze/graph/dependencies.h"

typedef bool (*gt_vertex_test)(const struct gt_vertex *vertex);

/** A task or process that has exited or was never started. */
bool gt_peer_is_absent(const struct gt_vertex *vertex);

/** That, or one that is alive and has no step pending. */
bool gt_peer_is_absent_or_idle(const struct gt_vertex *vertex);

bool gt_waits_for_any(const struct gt_vertex *vertex, gt_vertex_test test);

/** Also true if it waits for nothing. */
bool gt_waits_only_for(const struct gt_vertex *vertex, gt_vertex_test test);

/** Make suspects of the peers that @p vertex waits for and that pass @p test. Returns their names.
 */
char *gt_blame_peers(struct gt_finding *finding, const struct gt_vertex *vertex,
		     gt_vertex_test test);

/** Make a suspect of the process that @p vertex is in, unless it is one already. */
void gt_blame_process_of(struct gt_finding *finding, const struct gt_vertex *vertex);

/** Add as evidence the children of the processes on @p trail that have ended unnoticed. */
void gt_blame_ended_children(struct gt_finding *finding,
			     const struct gt_dependencies *dependencies);

/** Say where @p thread is, as a sentence of evidence. */
void gt_finding_add_thread(struct gt_finding *finding, const struct gt_process *process,
			   const struct gt_thread *thread);

#endif
