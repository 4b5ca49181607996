#include "inspector/analyze/rules/incident.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/graph/cluster.h"
#include "inspector/analyze/graph/limits.h"
#include "inspector/analyze/graph/motion.h"
#include "inspector/analyze/rules/advice.h"

/* A failure that has occurred REPEATED_FROM times, and this recently, is still going on. */
#define RECENT_NS (10 * GT_SECOND)
enum {
	REPEATED_FROM = 3,
	LONGEST_QUOTE = 300,
};

/* The longest time from an uncaught error to the exit that it causes. */
#define FATAL_WITHIN_NS (60 * GT_SECOND)

static void incident_free(void *data)
{
	struct gt_incident *incident = data;
	g_ptr_array_unref(incident->evidence);
	g_free(incident);
}

static bool share_a_call(const struct gt_failure *a, const struct gt_failure *b)
{
	return (a->first_origin && a->first_origin == b->first_origin) ||
	       (a->last_origin && a->last_origin == b->last_origin);
}

static void gather(struct gt_incident *incident, const struct gt_process *process)
{
	gt_each(struct gt_failure, failure, process->failures) {
		if (!failure->step || !share_a_call(failure, incident->failure))
			continue;
		gt_each(struct gt_step, step, process->failed_steps)
			if (step->address == failure->step) {
				struct gt_evidence evidence = { process, failure, step };
				g_ptr_array_add(incident->evidence,
						g_memdup2(&evidence, sizeof evidence));
				break;
			}
	}
}

static bool has_later_call(const struct gt_incident *incident)
{
	gt_each(struct gt_thread, thread, incident->process->threads)
		if (thread->role == GT_ROLE_APPLICATION && thread->call_ns != GT_ABSENT &&
		    thread->call_ns < incident->failure->last_ns)
			return true;
	return false;
}

/* If calls ended during the watch and the failure is older than the watch, they succeeded. */
static bool has_good_call(const struct gt_incident *incident)
{
	return incident->failure->last_ns > incident->process->watched_ns &&
	       gt_process_is_finishing_steps(incident->process, true);
}

/*
 * Whether @p failure ended the process. Cleaning up after an uncaught error runs ops too, but no
 * whole graphs and no ops that fail.
 */
static bool was_fatal(const struct gt_process *process, const struct gt_failure *failure)
{
	gt_each(struct gt_failure, other, process->failures)
		if (other->entry && other->last_ns < failure->last_ns)
			return false;
	gt_each(struct gt_history, step, process->history)
		if (!step->failed && step->age_ns < failure->last_ns)
			return false;
	return failure->last_ns < FATAL_WITHIN_NS;
}

/* An error is not reported if the job caught it and went on. */
bool gt_incident_is_current(const struct gt_incident *incident)
{
	const struct gt_process *process = incident->process;
	const struct gt_failure *failure = incident->failure;
	if (process->state == GT_PROCESS_EXITED)
		return !failure->calls_since || (process->aborted && was_fatal(process, failure));
	if (!failure->calls_since && !has_later_call(incident) && !has_good_call(incident))
		return true;
	bool has_recovered = false;
	gt_each(struct gt_evidence, evidence, incident->evidence)
		has_recovered |= evidence->failure->recovered;
	return failure->count >= REPEATED_FROM && failure->last_ns < RECENT_NS &&
	       failure->first_ns - failure->last_ns > failure->last_ns && !has_recovered;
}

static int compare_incidents(const void *a, const void *b)
{
	const struct gt_failure *left = (*(struct gt_incident *const *)a)->failure;
	const struct gt_failure *right = (*(struct gt_incident *const *)b)->failure;
	if (left->calls_since != right->calls_since)
		return left->calls_since - right->calls_since;
	return (left->first_ns < right->first_ns) - (left->first_ns > right->first_ns);
}

GPtrArray *gt_incidents_find(const struct gt_snapshot *snapshot)
{
	GPtrArray *incidents = g_ptr_array_new_with_free_func(incident_free);
	size_t gathered = 0;
	gt_each(struct gt_process, process, snapshot->processes)
		gt_each(struct gt_failure, failure, process->failures) {
			if (!failure->entry)
				continue;
			struct gt_incident *incident = g_new(struct gt_incident, 1);
			*incident = (struct gt_incident){ process, failure,
							  g_ptr_array_new_with_free_func(g_free) };
			gt_each(struct gt_process, other, snapshot->processes)
				if (gathered < GT_MAX_EVIDENCE && gt_cluster_shared(process, other))
					gather(incident, other);
			gathered += incident->evidence->len;
			g_ptr_array_add(incidents, incident);
		}
	g_ptr_array_sort(incidents, compare_incidents);
	return incidents;
}

struct gt_finding *gt_incident_finding(const struct gt_incident *incident,
				       const struct gt_rule *rule)
{
	return gt_finding_new(rule->id, GT_SEVERITY_ERROR,
			      gt_rule_advice(rule, incident->process, NULL));
}

static void add_message(struct gt_finding *finding, const struct gt_failure *failure)
{
	const char *message = failure->message ? failure->message : "no message";
	size_t length = MIN(strcspn(message, "\n"), LONGEST_QUOTE);
	g_autofree char *quote = gt_text_repair(message, (gssize)length);
	gt_finding_add_evidence(finding, "%s failed with: %s%s",
				failure->entry + failure->entry_facts.name_offset, quote,
				length == LONGEST_QUOTE ? "..." : "");
}

void gt_incident_add_details(struct gt_finding *finding, const struct gt_incident *incident,
			     const struct gt_evidence *evidence)
{
	const struct gt_failure *failure = incident->failure;
	g_autofree char *first = gt_text_duration(MAX(failure->first_ns, 0));
	g_autofree char *last = gt_text_duration(MAX(failure->last_ns, 0));
	g_autoptr(GString) text = g_string_new(NULL);
	g_string_printf(text, "It %shappened %s ago", failure->count > 1 ? "first " : "", first);
	if (evidence && evidence->step->id) {
		g_autofree char *step = gt_words_step(evidence->step->id);
		g_string_append_printf(text, ", in %s", step);
	}
	if (evidence && evidence->step->ordinal > 1)
		g_string_append_printf(text,
				       ", run %" PRId64 " of its graph, after %" PRId64 " good",
				       evidence->step->ordinal, evidence->step->good_runs);
	if (failure->count > 1)
		g_string_append_printf(text, "; %" PRId64 " times in all, last %s ago",
				       failure->count, last);
	gt_finding_add_evidence(finding, "%s.", text->str);
	add_message(finding, failure);
	const struct gt_process *culprit = evidence ? evidence->process : incident->process;
	gt_finding_add_suspect(finding, culprit->pid, culprit->task);
}
