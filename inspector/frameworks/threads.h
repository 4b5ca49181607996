/* What a thread's annotated frames tell of it. Live stacks and pasted backtraces share this. */
#ifndef GT_FRAMEWORKS_THREADS_H
#define GT_FRAMEWORKS_THREADS_H
#include "inspector/model/snapshot.h"

/** Correct a wait that its system call misrepresents: a spin, or a wait for peers to connect. */
void gt_thread_refine_wait(const struct gt_process *process, struct gt_thread *thread);
/**
 * Set the thread's role and entry, and recognise an idle worker or a server. Returns the index of
 * the frame at which the call into the framework begins, or GT_ABSENT.
 */
int gt_thread_classify(const struct gt_process *process, struct gt_thread *thread);

#endif
