#include "inspector/supervise/run_outcome.h"

struct gt_run_outcome gt_run_outcome_of(const struct gt_supervisor *supervisor, int64_t timeout_ns)
{
	return (struct gt_run_outcome){ .timeout_ns = supervisor->has_exited ? 0 : timeout_ns,
					.wait_status = supervisor->wait_status,
					.was_instrumented =
						supervisor->supervised->ever_joined > 0 };
}

/* A job that has exited with no error in sight is not idle. It is healthy, or we do not know. */
static void replace_idle_verdict(struct gt_diagnosis *diagnosis,
				 const struct gt_run_outcome *outcome)
{
	if (outcome->timeout_ns || diagnosis->verdict != GT_VERDICT_IDLE)
		return;
	g_free(diagnosis->summary);
	diagnosis->verdict = outcome->was_instrumented && !outcome->wait_status
				     ? GT_VERDICT_HEALTHY
				     : GT_VERDICT_UNKNOWN;
	diagnosis->summary = g_strdup(outcome->was_instrumented ? "no failed step ended the job."
								: "no step was seen.");
	if (!outcome->was_instrumented)
		gt_gap_add(diagnosis->gaps, "what the job's runtime did",
			   "no process ran a step with the probe loaded",
			   "keep LD_PRELOAD and GRAPHTOP_WATCHDOG in the environment of its "
			   "processes");
	else if (outcome->wait_status)
		gt_gap_add(diagnosis->gaps, "why the command failed",
			   "the runtime saw no error of it", "read the job's own output");
}

struct gt_diagnosis *gt_run_outcome_diagnose(const struct gt_run_outcome *outcome,
					     const struct gt_supervised *supervised,
					     struct gt_snapshot *snapshot)
{
	gt_supervised_add_exited(supervised, snapshot,
				 !outcome->timeout_ns && outcome->wait_status);
	struct gt_diagnosis *diagnosis = gt_diagnose(
		snapshot, outcome->timeout_ns ? outcome->timeout_ns : GT_DEFAULT_PATIENCE_NS);
	replace_idle_verdict(diagnosis, outcome);
	return diagnosis;
}
