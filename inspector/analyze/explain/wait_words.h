/* What a thread itself waits for, in words. The caller frees every result. */
#ifndef GT_WAIT_WORDS_H
#define GT_WAIT_WORDS_H
#include "inspector/analyze/graph/graph.h"

/** "waits for an item from queue batches", "opens /data/shard-1", "sleeps". */
char *gt_words_wait(const struct gt_process *process, const struct gt_thread *thread);

/** "lock LOG", or the path of a locked file. NULL if the thread waits for no lock. */
char *gt_words_lock(const struct gt_thread *thread);

/** Name the thread of @p vertex in a report about @p process: "thread loader", or "pid 4122". */
char *gt_words_other_thread(const struct gt_process *process, const struct gt_vertex *vertex);

/** "train_loop, train.py:12", or NULL if no frame is known. */
char *gt_words_place(const struct gt_process *process, const struct gt_thread *thread);

/** "compiling", if @p thread or the native threads that it waits for are at that. Do not free it.
 */
const char *gt_words_activity(const struct gt_process *process, const struct gt_thread *thread);

#endif
