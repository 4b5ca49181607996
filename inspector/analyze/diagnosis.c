#include "inspector/analyze/diagnosis.h"

#include "common/text.h"
#include "inspector/analyze/excuse.h"
#include "inspector/analyze/explain.h"
#include "inspector/analyze/rules_errors.h"
#include "inspector/analyze/sketch.h"
#include "inspector/analyze/words.h"

enum {
	MOST_NAMED = 3,
	CROWD_FROM = 4
};

const char *gt_verdict_name(enum gt_verdict verdict)
{
	static const char *const names[] = {
		"hung", "error", "busy", "healthy", "idle", "unknown"
	};
	return names[verdict];
}

static bool has_trait(const struct gt_stall *stall, unsigned trait)
{
	return stall->rule && stall->rule->traits & trait;
}

static bool is_undecided(const struct gt_stall *stall)
{
	if (stall->motion == GT_STILL || stall->motion == GT_MOVING)
		return false;
	return stall->needs_runtime || stall->thread->wait == GT_WAIT_MUTEX ||
	       stall->thread->wait == GT_WAIT_GIL;
}

static bool is_busy(const struct gt_stall *stall)
{
	return stall->motion == GT_MOVING && !gt_stall_is_background(stall) &&
	       (!stall->thread || stall->thread->entry);
}

static bool are_one_peer(const struct gt_vertex *a, const struct gt_vertex *b)
{
	return a == b ||
	       (a->member && b->member && g_str_equal(a->member->address, b->member->address));
}

/* Like workers each wait in a node of their own, for the same peers. */
static bool wait_for_the_same(const struct gt_vertex *a, const struct gt_vertex *b)
{
	if (!a->next->len || a->next->len != b->next->len)
		return false;
	for (unsigned i = 0; a->next != b->next && i < a->next->len; i++)
		if (!are_one_peer(a->next->pdata[i], b->next->pdata[i]))
			return false;
	return true;
}

static bool shares_a_cause(const struct gt_stall *earlier, const struct gt_stall *stall)
{
	if (earlier->rule != stall->rule)
		return false;
	return gt_trail_has(earlier->trail, stall->cause) ||
	       (earlier->process != stall->process &&
		wait_for_the_same(earlier->cause, stall->cause)) ||
	       (has_trait(stall, GT_RULE_ANY_THREAD) && !has_trait(stall, GT_RULE_CYCLE) &&
		earlier->cause->process == stall->cause->process);
}

static void report_cause(struct gt_diagnosis *diagnosis, const struct gt_stall *stall,
			 enum gt_severity severity)
{
	bool is_known = false;
	gt_each(struct gt_stall, earlier, diagnosis->stalls)
		is_known = is_known || shares_a_cause(earlier, stall);
	if (!is_known)
		g_ptr_array_add(diagnosis->findings,
				gt_explain_cause(stall, stall->rule, stall->cause, severity));
	if (!is_known || gt_process_runs(stall->process))
		g_ptr_array_add(diagnosis->stalls, (void *)stall);
}

static void conclude(struct gt_diagnosis *diagnosis, enum gt_verdict verdict, char *summary)
{
	const struct gt_stall *first = gt_at(diagnosis->stalls, 0);
	diagnosis->verdict = verdict;
	g_free(diagnosis->summary);
	diagnosis->summary = summary;
	bool has_age = first && first->age_ns > 0 &&
		       (verdict == GT_VERDICT_HUNG || verdict == GT_VERDICT_BUSY);
	diagnosis->age_ns = has_age ? first->age_ns : GT_ABSENT;
}

static bool conclude_hung(struct gt_diagnosis *diagnosis)
{
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (stall->rule && !gt_stall_is_excused(stall, diagnosis->all_stalls))
			report_cause(diagnosis, stall, GT_SEVERITY_ERROR);
	const struct gt_finding *root_cause = gt_at(diagnosis->findings, 0);
	if (root_cause)
		conclude(diagnosis, GT_VERDICT_HUNG, g_strdup(root_cause->summary));
	return root_cause != NULL;
}

static bool conclude_error(struct gt_diagnosis *diagnosis)
{
	const struct gt_finding *root_cause = gt_at(diagnosis->findings, 0);
	if (root_cause)
		conclude(diagnosis, GT_VERDICT_ERROR, g_strdup(root_cause->summary));
	return root_cause != NULL;
}

static bool conclude_undecided(struct gt_diagnosis *diagnosis)
{
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (is_undecided(stall) && !gt_stall_is_excused(stall, diagnosis->all_stalls))
			g_ptr_array_add(diagnosis->stalls, stall);
	gt_explain_gaps(diagnosis->stalls, diagnosis->gaps);
	if (diagnosis->stalls->len)
		conclude(diagnosis, GT_VERDICT_UNKNOWN,
			 gt_explain_doubt(diagnosis->stalls->pdata[0]));
	return diagnosis->stalls->len > 0;
}

static bool warn(struct gt_diagnosis *diagnosis, const struct gt_stall *stall,
		 const struct gt_rule *rule)
{
	gt_each(struct gt_vertex, vertex, stall->trail->vertices)
		if (stall->process->watched_ns > 0 && rule->check(stall->trail, vertex)) {
			g_ptr_array_add(diagnosis->findings,
					gt_explain_cause(stall, rule, vertex, GT_SEVERITY_WARNING));
			return true;
		}
	return false;
}

static bool conclude_busy(struct gt_diagnosis *diagnosis)
{
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (is_busy(stall)) {
			g_ptr_array_add(diagnosis->stalls, stall);
			if (!warn(diagnosis, stall, &gt_rule_loop_not_ending))
				warn(diagnosis, stall, &gt_rule_step_overrun);
		}
	if (diagnosis->stalls->len)
		conclude(diagnosis, GT_VERDICT_BUSY,
			 gt_explain_activity(diagnosis->stalls->pdata[0]));
	return diagnosis->stalls->len > 0;
}

static bool conclude_healthy(struct gt_diagnosis *diagnosis, bool in_foreground)
{
	g_autoptr(GPtrArray) stepping = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_process, process, diagnosis->snapshot->processes)
		if (gt_process_steps(process, in_foreground))
			g_ptr_array_add(stepping, gt_words_process_and_pid(process));
	if (!stepping->len)
		return false;
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (stall->rule && !gt_stall_is_background(stall) && stall->thread &&
		    !stall->thread->daemon)
			report_cause(diagnosis, stall, GT_SEVERITY_WARNING);
	g_autofree char *names = gt_text_list(stepping, MOST_NAMED);
	conclude(diagnosis, GT_VERDICT_HEALTHY,
		 g_strdup_printf("steps are finishing in %s.", names));
	return true;
}

static bool has_moving_thread(const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (gt_thread_computes(process, thread))
			return true;
	return false;
}

/* A thread whose stack was not taken may be in the middle of a step. */
static bool conclude_spared(struct gt_diagnosis *diagnosis)
{
	gt_each(struct gt_process, process, diagnosis->snapshot->processes)
		if (process->spared && process->runtime && process->progress == GT_ABSENT) {
			gt_gap_add(diagnosis->gaps, "what the running threads do",
				   "their stacks cannot be taken without stopping them",
				   "run `graphtop why`, or press r");
			conclude(diagnosis, GT_VERDICT_UNKNOWN,
				 g_strdup("threads are running, and their stacks were not taken."));
			return true;
		}
	return false;
}

static bool conclude_empty(struct gt_diagnosis *diagnosis)
{
	if (diagnosis->snapshot->processes->len || !diagnosis->snapshot->hosts->len)
		return false;
	gt_gap_add(diagnosis->gaps, "the job",
		   "no host that answered has a TensorFlow process that this user can see",
		   "check the list of hosts, and collect as the job's user");
	conclude(diagnosis, GT_VERDICT_UNKNOWN, g_strdup("no process was read."));
	return true;
}

/* No step is pending, so all there is to tell is what the main threads do. */
static void conclude_stepless(struct gt_diagnosis *diagnosis)
{
	bool has_runtime = false, computes = false;
	gt_each(struct gt_process, process, diagnosis->snapshot->processes) {
		has_runtime |= process->runtime != NULL;
		computes |= has_moving_thread(process);
	}
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (stall->thread && stall->thread->tid == stall->process->pid)
			g_ptr_array_add(diagnosis->stalls, stall);
	g_autofree char *activity = diagnosis->stalls->len
					    ? gt_explain_activity(diagnosis->stalls->pdata[0])
					    : g_strdup("");
	const char *lead = computes ? "threads are computing" : "no deadlock was found";
	conclude(diagnosis, computes && !has_runtime ? GT_VERDICT_BUSY : GT_VERDICT_IDLE,
		 g_strdup_printf("%s%s%s", has_runtime ? "no step is pending" : lead,
				 *activity ? "; " : ".", activity));
}

/* A backtrace can neither prove a hang nor rule one out. */
static void add_sketches(struct gt_diagnosis *diagnosis)
{
	unsigned count = 0;
	gt_each(struct gt_process, process, diagnosis->snapshot->processes)
		if (gt_is_sketch(process)) {
			gt_sketch_explain(process, diagnosis->findings);
			count++;
		}
	const struct gt_finding *first = gt_at(diagnosis->findings, 0);
	diagnosis->is_sketch = first && count == diagnosis->snapshot->processes->len;
	if (diagnosis->is_sketch)
		conclude(diagnosis, GT_VERDICT_UNKNOWN, g_strdup(first->summary));
}

static void add_left_out(struct gt_diagnosis *diagnosis, unsigned count)
{
	g_autofree char *what = g_strdup_printf("the cause of %u of the waits", count);
	gt_gap_add(diagnosis->gaps, what, "the waits depend on more than graphtop follows at once",
		   "give it fewer processes, or read the output of `graphtop stacks`");
}

struct gt_diagnosis *gt_diagnose(const struct gt_snapshot *snapshot)
{
	struct gt_diagnosis *diagnosis = g_new0(struct gt_diagnosis, 1);
	diagnosis->snapshot = snapshot;
	diagnosis->stalls = g_ptr_array_new();
	diagnosis->findings = gt_findings_new();
	diagnosis->gaps = gt_snapshot_gaps(snapshot);
	diagnosis->graph = gt_graph_new(snapshot);
	unsigned left_out;
	diagnosis->all_stalls = gt_stalls_find(diagnosis->graph, &left_out);
	if (left_out)
		add_left_out(diagnosis, left_out);
	diagnosis->groups = gt_crowd_fold(diagnosis->graph, diagnosis->all_stalls);

	// An error in one task is often why the others hang, so it is told in either case.
	bool is_hung = conclude_hung(diagnosis);
	gt_explain_errors(snapshot, diagnosis->findings);
	if (!is_hung && !conclude_error(diagnosis) && !conclude_undecided(diagnosis) &&
	    !conclude_healthy(diagnosis, true) && !conclude_busy(diagnosis) &&
	    !conclude_healthy(diagnosis, false) && !conclude_spared(diagnosis) &&
	    !conclude_empty(diagnosis))
		conclude_stepless(diagnosis);
	if ((left_out || gt_snapshot_is_incomplete(snapshot)) && !is_hung &&
	    diagnosis->verdict != GT_VERDICT_ERROR && diagnosis->verdict != GT_VERDICT_UNKNOWN)
		conclude(
			diagnosis, GT_VERDICT_UNKNOWN,
			g_strdup_printf("not everything could be read. As far as could be seen, %s",
					diagnosis->summary));
	add_sketches(diagnosis);
	return diagnosis;
}

bool gt_diagnosis_is_crowded(const struct gt_diagnosis *diagnosis)
{
	const struct gt_process *first = gt_at(diagnosis->snapshot->processes, 0);
	const struct gt_group *largest = gt_at(diagnosis->groups, 0);
	return first && !diagnosis->is_sketch &&
	       (first->among_hosts ||
		(largest->fellows->len > 1 && diagnosis->snapshot->processes->len >= CROWD_FROM));
}

void gt_diagnosis_free(struct gt_diagnosis *diagnosis)
{
	if (!diagnosis)
		return;
	g_free(diagnosis->summary);
	g_ptr_array_unref(diagnosis->stalls);
	g_ptr_array_unref(diagnosis->findings);
	g_ptr_array_unref(diagnosis->gaps);
	g_ptr_array_unref(diagnosis->groups);
	g_ptr_array_unref(diagnosis->all_stalls);
	gt_graph_free(diagnosis->graph);
	g_free(diagnosis);
}
