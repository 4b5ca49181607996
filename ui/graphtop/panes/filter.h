/* Choosing nodes by words such as `state:running op:Recv age>2s`. */
#ifndef GT_FILTER_H
#define GT_FILTER_H
#include "ui/graphtop/panes/pane.h"

#define GT_FILTER_HINT "TEXT state: op: device: task: age> usual>"

/** A term that is still being typed lets everything through. */
GArray *gt_filter_parse(const char *text);
bool gt_filter_passes(const GArray *terms, const struct gt_item *item);

/** In its name or op, without regard to case. */
bool gt_node_contains(const struct gt_item *item, const char *text);

#endif
