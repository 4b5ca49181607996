#include "inspector/analyze/diagnosis.h"

#include "common/base/text.h"
#include "inspector/analyze/explain/backtrace_notes.h"
#include "inspector/analyze/explain/doubts.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/rules/errors.h"
#include "inspector/analyze/rules/expected_waits.h"
#include "inspector/analyze/rules/findings.h"
#include "inspector/analyze/rules/rules.h"
#include "inspector/analyze/rules/search.h"

enum {
	MOST_NAMED = 3,
	GROUPS_FROM = 4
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

static bool is_busy(const struct gt_stall *stall)
{
	return stall->motion == GT_MOVING && stall->role == GT_PROCESS_ROLE_MAIN &&
	       !gt_stall_is_background(stall);
}

static bool finishes_work(const struct gt_stall *stall)
{
	return is_busy(stall) && stall->thread && !stall->thread->entry &&
	       stall->thread->finished_wait;
}

static bool are_one_peer(const struct gt_vertex *a, const struct gt_vertex *b)
{
	return a == b ||
	       (a->member && b->member && g_str_equal(a->member->address, b->member->address));
}

/* Each worker waits in a node of its own, so two waits are compared by the peers they wait for. */
static bool wait_for_the_same(const struct gt_vertex *a, const struct gt_vertex *b)
{
	if (!a->next->len || a->next->len != b->next->len)
		return false;
	for (unsigned i = 0; a->next != b->next && i < a->next->len; i++)
		if (!are_one_peer(a->next->pdata[i], b->next->pdata[i]))
			return false;
	return true;
}

/* Ranks in one collective, or at the two ends of a transfer, need have no edge to compare. */
static bool are_one_exchange(const struct gt_vertex *a, const struct gt_vertex *b)
{
	return gt_vertex_is_exchange(a) && gt_vertex_is_exchange(b) &&
	       (a->waiters == b->waiters ||
		(a->node->peer && g_strcmp0(a->node->peer, b->process->task) == 0));
}

static bool shares_a_cause(const struct gt_stall *earlier, const struct gt_stall *stall)
{
	if (earlier->rule != stall->rule)
		return earlier->cycle && !stall->needs_runtime &&
		       gt_contains(earlier->cycle, stall->dependencies->root);
	return gt_dependencies_has(earlier->dependencies, stall->cause) ||
	       are_one_exchange(earlier->cause, stall->cause) ||
	       (stall->is_overdue && stall->rule == &gt_rule_wait_overdue) ||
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
				gt_stall_explain_cause(stall, stall->rule, stall->cause, severity));
	if (!is_known || gt_process_is_running(stall->process))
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
	// For a busy job, an age that is only the length of the watch is not worth reporting.
	has_age = has_age && (first->is_age_known || verdict == GT_VERDICT_HUNG);
	diagnosis->age_ns = has_age ? first->age_ns : GT_ABSENT;
	diagnosis->is_age_known = has_age && first->is_age_known;
}

static bool is_advancing(const struct gt_diagnosis *diagnosis)
{
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (finishes_work(stall))
			return true;
	return gt_index_stepping(diagnosis->graph->index)->len > 0;
}

/* A child whose parent keeps working without it only assists the job, as a logger does. */
static bool has_busy_parent(const struct gt_diagnosis *diagnosis, const struct gt_stall *stall)
{
	const struct gt_process *parent = gt_process_parent(diagnosis->roles, stall->process);
	for (unsigned i = 0; parent && i < diagnosis->all_stalls->len; i++) {
		const struct gt_stall *other = diagnosis->all_stalls->pdata[i];
		if (other->process == parent && is_busy(other))
			return true;
	}
	return false;
}

static bool is_hung(const struct gt_diagnosis *diagnosis, const struct gt_stall *stall,
		    bool advances)
{
	if (!stall->rule || gt_stall_is_expected(stall, diagnosis->all_stalls))
		return false;
	// A long wait outside the runtime is no hang while the job advances: it may be a monitor.
	return !stall->is_overdue || stall->needs_runtime ||
	       !(advances || has_busy_parent(diagnosis, stall));
}

static bool conclude_hung(struct gt_diagnosis *diagnosis)
{
	bool advances = is_advancing(diagnosis);
	// Proven hangs come first, because an overdue wait is often only their consequence.
	for (int is_overdue = 0; is_overdue <= 1; is_overdue++)
		gt_each(struct gt_stall, stall, diagnosis->all_stalls)
			if (stall->is_overdue == is_overdue && is_hung(diagnosis, stall, advances))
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

static bool is_undecided(const struct gt_diagnosis *diagnosis, const struct gt_stall *stall)
{
	return !stall->rule && !stall->is_idle && stall->motion != GT_MOVING &&
	       stall->motion != GT_STILL && !gt_stall_is_expected(stall, diagnosis->all_stalls);
}

/* Kinds of undecided wait, most serious first. gt_diagnose() ranks them against signs of health. */
enum weight {
	IN_THE_RUNTIME,
	IN_THE_MAIN_WORK,
	POLLING,
};

static enum weight weight_of(const struct gt_diagnosis *diagnosis, const struct gt_stall *stall)
{
	if (stall->needs_runtime)
		return IN_THE_RUNTIME;
	return stall->thread->wait == GT_WAIT_SLEEP || has_busy_parent(diagnosis, stall)
		       ? POLLING
		       : IN_THE_MAIN_WORK;
}

static bool conclude_undecided(struct gt_diagnosis *diagnosis, enum weight weight)
{
	bool is_weighty = false;
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		is_weighty = is_weighty || (is_undecided(diagnosis, stall) &&
					    weight_of(diagnosis, stall) <= weight);
	if (!is_weighty)
		return false;
	for (enum weight each = IN_THE_RUNTIME; each <= POLLING; each++)
		gt_each(struct gt_stall, stall, diagnosis->all_stalls)
			if (is_undecided(diagnosis, stall) && weight_of(diagnosis, stall) == each)
				g_ptr_array_add(diagnosis->stalls, stall);
	gt_doubts_add_gaps(diagnosis->stalls, diagnosis->gaps);
	diagnosis->deadline =
		gt_doubt_deadline(diagnosis->stalls->pdata[0], diagnosis->patience_ns);
	conclude(diagnosis, GT_VERDICT_UNKNOWN, gt_doubt_summary(diagnosis->stalls->pdata[0]));
	return true;
}

static bool warn(struct gt_diagnosis *diagnosis, const struct gt_stall *stall,
		 const struct gt_rule *rule)
{
	for (unsigned i = 0; i < stall->dependencies->needed; i++) {
		const struct gt_vertex *vertex = stall->dependencies->vertices->pdata[i];
		if (stall->process->watched_ns > 0 && rule->check(stall->dependencies, vertex)) {
			g_ptr_array_add(
				diagnosis->findings,
				gt_stall_explain_cause(stall, rule, vertex, GT_SEVERITY_WARNING));
			return true;
		}
	}
	return false;
}

static bool conclude_busy(struct gt_diagnosis *diagnosis)
{
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (is_busy(stall)) {
			g_ptr_array_add(diagnosis->stalls, stall);
			if ((!stall->thread || stall->thread->entry) &&
			    !warn(diagnosis, stall, &gt_rule_filter_drops_all) &&
			    !warn(diagnosis, stall, &gt_rule_loop_not_ending))
				warn(diagnosis, stall, &gt_rule_step_overrun);
		}
	if (diagnosis->stalls->len)
		conclude(diagnosis, GT_VERDICT_BUSY,
			 gt_stall_explain_activity(diagnosis->stalls->pdata[0]));
	return diagnosis->stalls->len > 0;
}

static bool conclude_healthy(struct gt_diagnosis *diagnosis, bool in_foreground)
{
	g_autoptr(GPtrArray) stepping = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_process, process, diagnosis->snapshot->processes)
		if (gt_process_is_finishing_steps(process, in_foreground))
			g_ptr_array_add(stepping, gt_words_process_and_pid(process));
	bool has_steps = stepping->len > 0;
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (!has_steps && finishes_work(stall))
			g_ptr_array_add(stepping, gt_words_process_and_pid(stall->process));
	if (!stepping->len)
		return false;
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (stall->rule && stall->role == GT_PROCESS_ROLE_MAIN &&
		    !gt_stall_is_background(stall) && stall->thread && !stall->thread->daemon)
			report_cause(diagnosis, stall, GT_SEVERITY_WARNING);
	g_autofree char *names = gt_text_list(stepping, MOST_NAMED);
	conclude(
		diagnosis, GT_VERDICT_HEALTHY,
		g_strdup_printf("%s finishing in %s.", has_steps ? "steps are" : "work is", names));
	return true;
}

/* A thread whose stack was not taken may be in the middle of a step. */
static bool conclude_spared(struct gt_diagnosis *diagnosis)
{
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (is_busy(stall) && stall->needs_runtime)
			return false;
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
	gt_gap_add(
		diagnosis->gaps, "the job",
		"no host that answered runs a known framework in a process that this user can see",
		"check the list of hosts, and collect as the job's user");
	conclude(diagnosis, GT_VERDICT_UNKNOWN, g_strdup("no process was read."));
	return true;
}

static bool is_idle_main_thread(const struct gt_stall *stall)
{
	return stall->is_idle && stall->role == GT_PROCESS_ROLE_MAIN && stall->thread &&
	       stall->thread->tid == stall->process->pid;
}

/* Returns a process that does main work and is not known to be idle, or NULL. */
static const struct gt_process *find_unaccounted(const struct gt_diagnosis *diagnosis)
{
	g_autoptr(GHashTable) accounted = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (is_idle_main_thread(stall))
			g_hash_table_add(accounted, (void *)stall->process);
	const struct gt_process *living = NULL;
	gt_each(struct gt_process, process, diagnosis->snapshot->processes) {
		if (gt_process_role(diagnosis->roles, process) == GT_PROCESS_ROLE_MAIN &&
		    !g_hash_table_contains(accounted, process))
			return process;
		living = process->state == GT_PROCESS_EXITED ? living : process;
	}
	return g_hash_table_size(accounted) ? NULL : living;
}

static void conclude_idle_or_unknown(struct gt_diagnosis *diagnosis)
{
	const struct gt_process *unaccounted = find_unaccounted(diagnosis);
	if (unaccounted) {
		g_autofree char *name = gt_words_process_and_pid(unaccounted);
		g_autofree char *what = g_strdup_printf("what %s is doing", name);
		if (!gt_process_is_backtrace(unaccounted))
			gt_gap_add(diagnosis->gaps, what,
				   "its main thread was not seen to work or to wait by design",
				   "read the output of `graphtop stacks`");
		conclude(diagnosis, GT_VERDICT_UNKNOWN,
			 g_strdup_printf("it cannot be told %s.", what));
		return;
	}
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (is_idle_main_thread(stall))
			g_ptr_array_add(diagnosis->stalls, stall);
	const struct gt_stall *first = gt_at(diagnosis->stalls, 0);
	g_autofree char *activity =
		first ? gt_stall_explain_activity(first) : g_strdup("every process has exited.");
	conclude(diagnosis, GT_VERDICT_IDLE,
		 g_strconcat(first && gt_process_runs_graphs(first->process)
				     ? "no step is pending; "
				     : "",
			     activity, NULL));
}

/*
 * A core cannot show that a job is busy or idle: it holds one instant, in which a polling thread
 * seems to work or to sleep, and damage may have hidden a thread.
 */
static void doubt_core(struct gt_diagnosis *diagnosis)
{
	const struct gt_stall *first = gt_at(diagnosis->stalls, 0);
	bool is_good =
		diagnosis->verdict == GT_VERDICT_BUSY || diagnosis->verdict == GT_VERDICT_IDLE;
	if (!is_good || !first || !gt_process_is_core(first->process))
		return;
	gt_gap_add(diagnosis->gaps, "whether the job was getting anywhere",
		   "a core can prove a hang, but cannot rule one out",
		   "run `graphtop why` on the live job");
	conclude(diagnosis, GT_VERDICT_UNKNOWN,
		 g_strconcat("the core shows no hang. In it, ", diagnosis->summary, NULL));
}

/* One rank that finishes work does not make a job healthy while the others wait for it. */
static bool conclude_straggler(struct gt_diagnosis *diagnosis)
{
	gt_each(struct gt_stall, stall, diagnosis->all_stalls)
		if (is_busy(stall) && stall->thread && stall->thread->tid == stall->process->pid &&
		    gt_dependencies_late_rank(stall->dependencies, stall->cause).exchange)
			return conclude_busy(diagnosis);
	return false;
}

static bool conclude_alive(struct gt_diagnosis *diagnosis)
{
	return conclude_undecided(diagnosis, IN_THE_RUNTIME) || conclude_straggler(diagnosis) ||
	       conclude_healthy(diagnosis, true) ||
	       conclude_undecided(diagnosis, IN_THE_MAIN_WORK) || conclude_spared(diagnosis) ||
	       conclude_busy(diagnosis) || conclude_healthy(diagnosis, false) ||
	       conclude_undecided(diagnosis, POLLING);
}

/* A backtrace can neither prove a hang nor rule one out. */
static void add_backtrace_notes(struct gt_diagnosis *diagnosis)
{
	unsigned count = 0;
	gt_each(struct gt_process, process, diagnosis->snapshot->processes)
		if (gt_process_is_backtrace(process)) {
			gt_backtrace_notes_add(process, diagnosis->findings);
			count++;
		}
	const struct gt_finding *first = gt_at(diagnosis->findings, 0);
	diagnosis->is_from_backtraces = first && count == diagnosis->snapshot->processes->len;
	if (diagnosis->is_from_backtraces)
		conclude(diagnosis, GT_VERDICT_UNKNOWN, g_strdup(first->summary));
}

/* A stall that is shown with the user's thread makes that thread's own stall a repetition. */
static void drop_repeated_users(GPtrArray *stalls)
{
	g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_stall, stall, stalls)
		if (stall->user != stall->thread)
			g_hash_table_add(shown, (void *)stall->user);
	for (unsigned i = stalls->len; i-- > 0;)
		if (g_hash_table_contains(shown, ((struct gt_stall *)stalls->pdata[i])->thread))
			g_ptr_array_remove_index(stalls, i);
}

static void add_left_out(struct gt_diagnosis *diagnosis, unsigned count)
{
	g_autofree char *what = g_strdup_printf("the cause of %u of the waits", count);
	gt_gap_add(diagnosis->gaps, what, "the waits depend on more than graphtop follows at once",
		   "give it fewer processes, or read the output of `graphtop stacks`");
}

struct gt_diagnosis *gt_diagnose(const struct gt_snapshot *snapshot, int64_t patience_ns)
{
	struct gt_diagnosis *diagnosis = g_new0(struct gt_diagnosis, 1);
	diagnosis->snapshot = snapshot;
	diagnosis->stalls = g_ptr_array_new();
	diagnosis->findings = gt_findings_new();
	diagnosis->gaps = gt_snapshot_gaps(snapshot);
	diagnosis->graph = gt_graph_new(snapshot);
	diagnosis->roles = gt_process_roles_new(snapshot);
	diagnosis->patience_ns = patience_ns;
	unsigned left_out;
	diagnosis->all_stalls =
		gt_stalls_find(diagnosis->graph, diagnosis->roles, patience_ns, &left_out);
	if (left_out)
		add_left_out(diagnosis, left_out);
	diagnosis->groups =
		gt_groups_fold(diagnosis->graph, diagnosis->roles, diagnosis->all_stalls);

	// An error in one task often makes the others hang, so errors are reported with hangs too.
	bool has_hang = conclude_hung(diagnosis);
	gt_incidents_add_findings(snapshot, diagnosis->findings);
	if (!has_hang && !conclude_error(diagnosis) && !conclude_alive(diagnosis) &&
	    !conclude_empty(diagnosis))
		conclude_idle_or_unknown(diagnosis);
	doubt_core(diagnosis);
	if ((left_out || gt_snapshot_is_incomplete(snapshot)) && !has_hang &&
	    diagnosis->verdict != GT_VERDICT_ERROR && diagnosis->verdict != GT_VERDICT_UNKNOWN)
		conclude(
			diagnosis, GT_VERDICT_UNKNOWN,
			g_strdup_printf("not everything could be read. As far as could be seen, %s",
					diagnosis->summary));
	add_backtrace_notes(diagnosis);
	drop_repeated_users(diagnosis->stalls);
	return diagnosis;
}

bool gt_diagnosis_shows_groups(const struct gt_diagnosis *diagnosis)
{
	const struct gt_process *first = gt_at(diagnosis->snapshot->processes, 0);
	const struct gt_group *largest = gt_at(diagnosis->groups, 0);
	unsigned tasks = 0;
	for (unsigned i = 0; i < diagnosis->groups->len && tasks < GROUPS_FROM; i++)
		tasks += ((struct gt_group *)diagnosis->groups->pdata[i])->tasks->len;
	return first && largest && !diagnosis->is_from_backtraces &&
	       (first->among_hosts || (largest->tasks->len > 1 && tasks >= GROUPS_FROM &&
				       (largest->job || diagnosis->stalls->len >= GROUPS_FROM)));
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
	gt_process_roles_free(diagnosis->roles);
	g_free(diagnosis->deadline);
	g_free(diagnosis);
}
