/* Reachability among the nodes of one step. */
#ifndef GT_FLOW_H
#define GT_FLOW_H
#include "inspector/model/snapshot.h"

enum gt_direction {
	GT_UPSTREAM,
	GT_DOWNSTREAM
};

/** Decides whether a walk goes on past @p node. */
typedef bool (*gt_node_filter)(const struct gt_node *node);

/**
 * Return the nodes that are one edge or more from those in @p from, nearest first. The array
 * borrows them. If @p passes is NULL, the walk goes past every node.
 */
GPtrArray *gt_step_reach(const struct gt_step *step, const GPtrArray *from,
			 enum gt_direction direction, gt_node_filter passes);

/** Call gt_step_reach() with a single starting node. */
GPtrArray *gt_step_reach_from(const struct gt_step *step, const struct gt_node *from,
			      enum gt_direction direction, gt_node_filter passes);

/** Return a table that maps each node that has consumers to a GPtrArray of them. */
GHashTable *gt_step_consumers(const struct gt_step *step);

/** The step's nodes that are in @p state. The array borrows them. */
GPtrArray *gt_step_nodes_in(const struct gt_step *step, enum gt_node_state state);

/** The node that feeds input @p slot of @p node, or NULL. */
struct gt_node *gt_step_input(const struct gt_step *step, const struct gt_node *node,
			      unsigned slot);

#endif
