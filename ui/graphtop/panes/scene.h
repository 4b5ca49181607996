/*
 * One capture, with all that takes long worked out beforehand on the capturing thread, so that
 * no key has to wait for it. Reference-counted; only the diagnosis's graph still grows.
 */
#ifndef GT_SCENE_H
#define GT_SCENE_H
#include "inspector/analyze/diagnosis.h"
#include "inspector/analyze/rules/incident.h"

/** Something that a row stands for. Members that make no sense for it are NULL. */
struct gt_item {
	uint64_t key; /**< The same for the same thing in the next scene. */
	const struct gt_process *process;
	const struct gt_step *step;
	const struct gt_node *node;
	const struct gt_thread *thread;
	const struct gt_resource *resource;
	const void *more; /**< The pane's own. */
	int64_t age_ns; /**< Of a running node: as reported, or else how long its thread has waited.
			 */
	unsigned index; /**< Of the node in its step. */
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
	GT_NODE_IS_IDLE = 1 << 0, /**< Of a graph that no step is running. */
	GT_NODE_IS_PAST = 1 << 1, /**< Of a step that has failed. */
};

struct gt_step_facts {
	uint64_t key;
	unsigned flags;
	unsigned waiting, finished;
	GArray *last_waiting, *last_finished; /**< Indices of those that feed no other such node. */
};

struct gt_error {
	const struct gt_incident *incident;
	struct gt_finding *finding;
	bool is_current;
};

struct gt_scene {
	struct gt_snapshot *snapshot;
	struct gt_diagnosis *diagnosis;
	int64_t taken_ns;
	GArray *nodes;			   /**< Of struct gt_item. */
	GPtrArray *orders[GT_NODE_ORDERS]; /**< Pointers to those. */
	GHashTable *step_facts;		   /**< By step. */
	GHashTable *users;		   /**< By resource: the items of the nodes that use it. */
	GHashTable *thread_groups;	   /**< By process. */
	GPtrArray *chains;		   /**< One for each stall of the diagnosis. */
	GPtrArray *incidents, *errors;
};

/** Takes over @p snapshot. */
struct gt_scene *gt_scene_new(struct gt_snapshot *snapshot, int64_t patience_ns);
void gt_scene_release(struct gt_scene *scene);

uint64_t gt_key_mix(uint64_t key, uint64_t value);
uint64_t gt_key_of_process(const struct gt_process *process);

/** The item of the node with @p index, as the node table has it. */
struct gt_item gt_scene_node(const struct gt_scene *scene, const struct gt_process *process,
			     const struct gt_step *step, unsigned index);

/** The same by name. Zeroed if there is none. */
struct gt_item gt_scene_find_node(const struct gt_scene *scene, const struct gt_process *process,
				  const struct gt_step *step, const char *name);

#endif
