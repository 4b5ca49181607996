/*
 * Samples a job's processes between captures, to measure rates and to notice changes of behaviour.
 */
#ifndef GT_TUI_MONITOR_H
#define GT_TUI_MONITOR_H
#include "ui/graphtop/panes/pane.h"

struct gt_monitor *gt_monitor_new(void);

/** Monitor these processes from now on. Those that were monitored before keep their rates. */
void gt_monitor_follow(struct gt_monitor *monitor, const GArray *identities);

struct gt_monitor_identity {
	int64_t pid, start_ticks;
};

/**
 * Sample every process. Returns true if one has started or ceased to step, compute, fail, run or
 * exist.
 */
bool gt_monitor_sample(struct gt_monitor *monitor);

/** Returns a struct gt_process_rates for each process. The caller frees the array. */
GArray *gt_monitor_rates(const struct gt_monitor *monitor);

#endif
