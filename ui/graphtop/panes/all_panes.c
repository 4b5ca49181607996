/* The list of panes, in the order of enum gt_pane_id. */
#include "ui/graphtop/panes/pane.h"

const struct gt_pane *const gt_panes[GT_PANES] = { &gt_pane_overview, &gt_pane_stalls,
						   &gt_pane_nodes,    &gt_pane_resources,
						   &gt_pane_threads,  &gt_pane_history,
						   &gt_pane_picker };
