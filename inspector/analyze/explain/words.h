/* How reports refer to things. The caller frees every result. */
#ifndef GT_WORDS_H
#define GT_WORDS_H
#include "inspector/analyze/graph/graph.h"
#include "inspector/model/python_waits.h"

/** "worker 0", or the whole name of a @p task that has no known form. */
char *gt_words_task(const char *task, const struct gt_task_id *id);

/** "workers 0-16, 18-63", with @p last_separator before the last range. Sorts @p indices. */
char *gt_words_tasks(const char *job, GArray *indices, const char *last_separator);

/** "step 20", or in hex if it is random bits rather than a count. */
char *gt_words_step(uint64_t id);

/** "worker 0", or "pid 4121" outside a cluster. */
char *gt_words_process(const struct gt_process *process);

/** "worker 0 (pid 4121)", "worker 0 (pid 4121 on w3)" among several hosts, or "pid 4121". */
char *gt_words_process_and_pid(const struct gt_process *process);

/** "node loss (Mean)", or only the op of a node that has no other name. */
char *gt_words_node(const struct gt_node *node);

/** "its input pipeline", or "the input pipeline of worker 1" if @p owner is not the @p waiter. */
char *gt_words_pipeline(const struct gt_process *waiter, const struct gt_process *owner);

/** "group 1, instance 7". */
char *gt_words_collective(const struct gt_node *node);

/** Name the call that the application made and @p thread is in, or NULL. Do not free it. */
const char *gt_words_call(const struct gt_process *process, const struct gt_thread *thread);

/** Name the process or task of a PROCESS or UNREAD vertex. */
char *gt_words_peer(const struct gt_vertex *peer);

/** "the main thread", "thread loader" or "thread 4130". */
char *gt_words_thread(const struct gt_process *process, const struct gt_thread *thread);

/** "is in get(), called from read_records, train.py:31", or "is in read()". */
char *gt_words_whereabouts(const struct gt_process *process, const struct gt_thread *thread);

/** "thread loader of worker 0", followed by gt_words_whereabouts(). */
char *gt_words_thread_at(const struct gt_process *process, const struct gt_thread *thread);

/** "queue inputs is empty", "accumulator weights:0/grad_accum holds 1 of 2". */
char *gt_words_resource(const struct gt_vertex *resource);

/** "staging area batches"; "queue #3" if it has only a number, as in eager mode. */
char *gt_words_resource_name(const struct gt_resource *resource);

/** "has run for 41 s, 3400 times its usual 12 ms", or NULL if its usual time is not known. */
char *gt_words_overrun(const struct gt_step *step);

/** Whether the thread is running Python code, rather than a kernel that Python called. */
bool gt_thread_is_in_python(const struct gt_process *process, const struct gt_thread *thread);

/** The innermost native function that is not the C or C++ library's, or NULL. */
const char *gt_thread_user_function(const struct gt_process *process,
				    const struct gt_thread *thread, bool outside_runtime);

#endif
