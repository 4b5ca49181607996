/* Choosing nodes by words such as `state:running op:Recv age>2s`. */
#ifndef GT_FILTER_H
#define GT_FILTER_H
#include "ui/graphtop/panes/pane.h"

#define GT_FILTER_HINT "TEXT state: op: device: task: age> usual>"

/**
 * Returns the terms in @p text. An unfinished term is left out, since the user is still typing it.
 */
GArray *gt_filter_parse(const char *text);
bool gt_filter_passes(const GArray *terms, const struct gt_pane_item *item);

/** Whether the node's name or op contains @p text, ignoring case. */
bool gt_node_contains(const struct gt_pane_item *item, const char *text);

#endif
