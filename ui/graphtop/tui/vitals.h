/* Rates from the pulses of a job's processes, and whether its behaviour has changed. */
#ifndef GT_VITALS_H
#define GT_VITALS_H
#include "ui/graphtop/panes/pane.h"

struct gt_monitor *gt_monitor_new(void);

/** Follow these processes from now on. Those followed before keep their past. */
void gt_monitor_follow(struct gt_monitor *monitor, const GArray *identities);

struct gt_identity {
	int64_t pid, start_ticks;
};

/** Take every pulse. True if a process has begun or ceased to step, compute, fail, run or exist. */
bool gt_monitor_beat(struct gt_monitor *monitor);

/** Of struct gt_vitals. The caller frees it. */
GArray *gt_monitor_vitals(const struct gt_monitor *monitor);

#endif
