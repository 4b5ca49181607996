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
 * The nodes reached from those in @p from by one edge or more, nearest first. The array borrows
 * them. With a NULL @p passes the walk stops nowhere.
 */
GPtrArray *gt_step_reach(const struct gt_step *step, const GPtrArray *from,
			 enum gt_direction direction, gt_node_filter passes);

/** The same from a single node. */
GPtrArray *gt_step_reach_from(const struct gt_step *step, const struct gt_node *from,
			      enum gt_direction direction, gt_node_filter passes);

/** A table from a node to the GPtrArray of those that it feeds, if there are any. */
GHashTable *gt_step_consumers(const struct gt_step *step);

/** The step's nodes that are in @p state. The array borrows them. */
GPtrArray *gt_step_nodes_in(const struct gt_step *step, enum gt_node_state state);

/** The node that feeds input @p slot of @p node, or NULL. */
struct gt_node *gt_step_input(const struct gt_step *step, const struct gt_node *node,
			      unsigned slot);

#endif
