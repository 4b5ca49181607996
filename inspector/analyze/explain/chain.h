/* A stall's way to its cause, as the few links that a reader needs. */
#ifndef GT_CHAIN_H
#define GT_CHAIN_H
#include "inspector/analyze/graph/stall.h"

/** A node, or else a thread or step, and what it waits for. */
struct gt_link {
	const struct gt_process *process;
	const struct gt_step *step;
	const struct gt_node *node;
	const struct gt_thread *thread;

	const char *kind; /**< NULL if it computes. */
	char *name;
	int64_t holds, needs, capacity;
	char *text; /**< The same in words. */
};

struct gt_chain {
	GPtrArray *links;
	int64_t cycle_start; /**< The link that the last one leads back to, or GT_ABSENT. */
};

/** The node, thread or step that waits. The caller frees it. */
char *gt_link_subject(const struct gt_link *link);

/** The vertices behind the chain. @p rejoins is the one that the last leads back to, or NULL. */
GPtrArray *gt_stall_path(const struct gt_stall *stall, const struct gt_vertex **rejoins);

/** What an expanded node, thread or pool waits for, as in a link. The caller frees it. */
char *gt_chain_describe(const struct gt_vertex *vertex);

struct gt_chain *gt_chain_new(const struct gt_stall *stall);
void gt_chain_free(struct gt_chain *chain);
typedef struct gt_chain gt_chain;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_chain, gt_chain_free)

#endif
