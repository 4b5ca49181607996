/* The path from a stall to its cause, reduced to the few links that a report shows. */
#ifndef GT_CHAIN_H
#define GT_CHAIN_H
#include "inspector/analyze/graph/stall.h"

/** One waiter (a node, a thread or a step) and what it waits for. */
struct gt_link {
	const struct gt_process *process;
	const struct gt_step *step;
	const struct gt_node *node;
	const struct gt_thread *thread;
	const struct gt_vertex *exchange; /**< Set if the node is a rank's. */

	const char *kind; /**< What is waited for, such as "mutex". NULL if the waiter computes. */
	char *name;
	int64_t holds, needs, capacity;
	char *text; /**< The wait as a phrase. */
};

struct gt_chain {
	GPtrArray *links;
	int64_t cycle_start; /**< The link that the last one leads back to, or GT_ABSENT. */
};

/** Name the process that waits, or all the ranks that wait with it. The caller frees the name. */
char *gt_link_owner(const struct gt_link *link);

/** Name the node, thread or step that waits. The caller frees the name. */
char *gt_link_subject(const struct gt_link *link);

/**
 * Return the vertices that the chain is made from. If they end in a cycle, @p rejoins is set to the
 * vertex that the last one leads back to, and otherwise to NULL.
 */
GPtrArray *gt_stall_path(const struct gt_stall *stall, const struct gt_vertex **rejoins);

/** Describe what an expanded node, thread or pool waits for. The caller frees the text. */
char *gt_chain_describe(const struct gt_vertex *vertex);

struct gt_chain *gt_chain_new(const struct gt_stall *stall);
void gt_chain_free(struct gt_chain *chain);
typedef struct gt_chain gt_chain;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_chain, gt_chain_free)

#endif
