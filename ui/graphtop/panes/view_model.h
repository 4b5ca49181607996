/*
 * What the panes show of one capture. The capturing thread works out everything slow in advance, so
 * that no key press waits for it. It is reference-counted, and constant except that the diagnosis's
 * graph may still grow.
 */
#ifndef GT_PANES_VIEW_MODEL_H
#define GT_PANES_VIEW_MODEL_H
#include "inspector/analyze/diagnosis.h"
#include "inspector/analyze/rules/incident.h"

/** What a row stands for. Members that do not apply to the row are NULL. */
struct gt_pane_item {
	uint64_t key; /**< Identifies the row from one capture to the next. */
	const struct gt_process *process;
	const struct gt_step *step;
	const struct gt_node *node;
	const struct gt_thread *thread;
	const struct gt_resource *resource;
	const void *more; /**< Data that only the row's pane understands. */
	int64_t age_ns;	  /**< A running node's reported age, or else its thread's wait. */
	unsigned index;	  /**< The node's index in its step. */
	unsigned depth, flags;
};

/** In the order of the node table's columns. */
enum gt_node_order {
	GT_BY_STATE,
	GT_BY_NAME,
	GT_BY_OP,
	GT_BY_PROCESS,
	GT_BY_DEVICE,
	GT_BY_AGE,
	GT_BY_USUAL,
	GT_NODE_ORDERS,
};

enum gt_node_flags {
	GT_NODE_IS_IDLE = 1 << 0, /**< The node is in a graph that no step is running. */
	GT_NODE_IS_PAST = 1 << 1, /**< The node is in a step that has failed. */
};

struct gt_step_facts {
	uint64_t key;
	unsigned flags;
	unsigned waiting, finished;
	GArray *last_waiting,
		*last_finished; /**< Indices of nodes with no consumer in their state. */
};

struct gt_explained_incident {
	const struct gt_incident *incident;
	struct gt_finding *finding;
	bool is_current;
};

struct gt_view_model {
	struct gt_snapshot *snapshot;
	struct gt_diagnosis *diagnosis;
	int64_t taken_ns;
	GArray *nodes;			   /**< Of struct gt_pane_item. */
	GPtrArray *orders[GT_NODE_ORDERS]; /**< Pointers into `nodes`, in each order. */
	GHashTable *step_facts;		   /**< By step. */
	GHashTable *users;		   /**< By resource: the items of the nodes that use it. */
	GHashTable *thread_groups;	   /**< By process. */
	GPtrArray *chains;		   /**< One for each stall of the diagnosis. */
	GPtrArray *incidents, *errors;
};

/** Takes ownership of @p snapshot. */
struct gt_view_model *gt_view_model_new(struct gt_snapshot *snapshot, int64_t patience_ns);
void gt_view_model_release(struct gt_view_model *model);

uint64_t gt_key_mix(uint64_t key, uint64_t value);
uint64_t gt_key_of_process(const struct gt_process *process);

/** Returns the item of the node with @p index, as the node table has it. */
struct gt_pane_item gt_view_model_node(const struct gt_view_model *model,
				       const struct gt_process *process, const struct gt_step *step,
				       unsigned index);

/** Returns the item of the node called @p name, or a zeroed item if there is none. */
struct gt_pane_item gt_view_model_find_node(const struct gt_view_model *model,
					    const struct gt_process *process,
					    const struct gt_step *step, const char *name);

#endif
