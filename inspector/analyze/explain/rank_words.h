/* Ranks, and the collectives and transfers in which they wait. The caller frees every result. */
#ifndef GT_EXPLAIN_RANK_WORDS_H
#define GT_EXPLAIN_RANK_WORDS_H
#include "inspector/analyze/graph/dependencies.h"

/** The task of a vertex that an exchange leads to. Do not free it. */
const struct gt_task_id *gt_vertex_rank(const struct gt_vertex *vertex);

/** Whether @p vertex, which an exchange leads to, is known not to have joined it. */
bool gt_vertex_is_missing(const struct gt_vertex *vertex);

/** "ranks 0 and 2", for an array of processes, which must not be empty. */
char *gt_words_ranks(const GPtrArray *processes, const char *last_separator);

/** Likewise for the ranks that @p exchange waits for and that pass @p test, or NULL for none. */
char *gt_words_awaited_ranks(const struct gt_vertex *exchange,
			     bool (*test)(const struct gt_vertex *), unsigned *count);

/** "all_reduce 11, f32[161]", with its group unless that is the default one. */
char *gt_words_exchange(const struct gt_process *process, const struct gt_node *node);

/** "all_reduce", or "a collective". Do not free it. */
const char *gt_words_op(const struct gt_node *node);

/** "ranks 0 and 2 wait in all_reduce". */
char *gt_words_waiters(const struct gt_vertex *exchange);

/** "ranks 0 and 2 wait in all_reduce for rank 1". */
char *gt_words_wait_for_rank(struct gt_late_rank way);

/** "rank 1 has not joined". */
char *gt_words_missing(const struct gt_vertex *exchange);

#endif
