/* How a supervised job ended, and the diagnosis that follows from that. */
#ifndef GT_SUPERVISE_RUN_OUTCOME_H
#define GT_SUPERVISE_RUN_OUTCOME_H
#include "inspector/analyze/diagnosis.h"
#include "inspector/supervise/supervisor.h"

struct gt_run_outcome {
	int64_t timeout_ns; /**< The timeout that ran out, or 0 if the command ended by itself. */
	int wait_status;
	bool was_instrumented;
};

/** Call this after gt_watchdog_wait() has returned, with the same @p timeout_ns. */
struct gt_run_outcome gt_run_outcome_of(const struct gt_supervisor *supervisor, int64_t timeout_ns);

/** Add the processes that have exited to @p snapshot, and diagnose the job. */
struct gt_diagnosis *gt_run_outcome_diagnose(const struct gt_run_outcome *outcome,
					     const struct gt_supervised *supervised,
					     struct gt_snapshot *snapshot);

#endif
