/* The state of a watched job in Prometheus's text format. */
#ifndef GT_VIEW_METRICS_H
#define GT_VIEW_METRICS_H
#include "inspector/analyze/diagnosis.h"

/** The age of the oldest wait that is hung or undecided, or 0. */
int64_t gt_view_oldest_stall_ns(const struct gt_diagnosis *diagnosis);

/** The verdict, the findings and their suspects. NULL stands for a job that has ended. */
char *gt_view_verdict_metrics(const struct gt_diagnosis *diagnosis);

/** The metrics that change between two diagnoses. */
char *gt_view_clock_metrics(int64_t oldest_stall_ns, unsigned hangs);

#endif
