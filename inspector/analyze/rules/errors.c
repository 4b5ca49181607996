#include "inspector/analyze/rules/errors.h"

#include <string.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/graph/cluster.h"
#include "inspector/analyze/rules/lost_value.h"
#include "inspector/analyze/rules/rules.h"

static const struct gt_rule kernel_missing = {
	.id = "kernel-missing",
	.advice = "Load the library that registers a kernel for it, or change the node's type, "
		  "attributes or device. An op that is not in your model comes from the optimiser, "
		  "which can be told to leave it out.",
};

static const struct gt_rule kernel_failed = {
	.id = "kernel-failed",
	.advice = "Check that node's attributes and what is fed to it.",
};

static const struct gt_rule call_failed = {
	.id = "call-failed",
	.advice = "No node could be blamed; the message is all that is known.",
};

/* Optimisers try out kernels and ignore failures, so a failure counts only if a call quotes it. */
static const struct gt_failure *reported_cause(const struct gt_snapshot *snapshot,
					       const struct gt_incident *incident)
{
	const struct gt_failure *failure = incident->failure;
	gt_each(struct gt_process, process, snapshot->processes)
		gt_each(struct gt_failure, other, process->failures) {
			if (other->entry || other->step || !other->message || !failure->message ||
			    !gt_cluster_shared(process, incident->process))
				continue;
			g_autofree char *first_line =
				g_strndup(other->message, strcspn(other->message, "\n"));
			if (*first_line && strstr(failure->message, first_line))
				return other;
		}
	return failure;
}

static struct gt_finding *explain_no_kernel(const struct gt_snapshot *snapshot,
					    const struct gt_incident *incident, const char *subject)
{
	const struct gt_failure *cause = reported_cause(snapshot, incident);
	const char *node = cause->node ? cause->node : incident->failure->node;
	if (cause->kind != GT_FAILURE_NO_KERNEL && incident->failure->kind != GT_FAILURE_NO_KERNEL)
		return NULL;
	struct gt_finding *finding = gt_incident_finding(incident, &kernel_missing);
	finding->summary = g_strdup_printf("%s cannot create the kernel of %s%s.", subject,
					   node ? "node " : "a node", node ? node : "");
	if (node)
		gt_text_add_once(finding->nodes, node);
	gt_incident_add_details(finding, incident, NULL);
	return finding;
}

/* A call, send or receive fails with the error of whatever it was waiting for. */
static bool only_passes_it_on(const struct gt_node *node)
{
	return node->action == GT_ACTION_CALL || node->action == GT_ACTION_RECEIVE ||
	       node->action == GT_ACTION_SEND;
}

static struct gt_finding *explain_kernel(const struct gt_incident *incident, const char *subject)
{
	const struct gt_evidence *where = NULL;
	const struct gt_node *culprit = NULL;
	gt_each(struct gt_evidence, evidence, incident->evidence)
		gt_each(struct gt_node, node, evidence->step->nodes)
			if (node->state == GT_NODE_FAILED &&
			    (!culprit ||
			     (only_passes_it_on(culprit) && !only_passes_it_on(node)))) {
				culprit = node;
				where = evidence;
			}
	if (!culprit)
		return NULL;
	struct gt_finding *finding = gt_incident_finding(incident, &kernel_failed);
	g_autofree char *host = gt_words_process(where->process);
	bool is_remote = where->process != incident->process;
	finding->summary =
		g_strdup_printf("%s fails in node %s (%s)%s%s.", subject, culprit->name,
				culprit->op, is_remote ? " on " : "", is_remote ? host : "");
	gt_text_add_once(finding->nodes, culprit->name);
	gt_incident_add_details(finding, incident, where);
	return finding;
}

static struct gt_finding *explain_call(const struct gt_incident *incident, const char *subject)
{
	const struct gt_failure *failure = incident->failure;
	struct gt_finding *finding = gt_incident_finding(incident, &call_failed);
	finding->summary = g_strdup_printf(
		failure->kind == GT_FAILURE_VALUE_MISSING
			? "%s gets no value from %s, and where it was lost was not recorded."
			: "%s fails in %s.",
		subject, failure->entry + failure->entry_facts.name_offset);
	if (failure->node)
		gt_text_add_once(finding->nodes, failure->node);
	gt_incident_add_details(finding, incident, NULL);
	return finding;
}

/* Replicas run the same graph, so they tend to fail alike. */
static struct gt_finding *find_duplicate(const GPtrArray *findings,
					 const struct gt_finding *finding)
{
	gt_each(struct gt_finding, earlier, findings)
		if (earlier->id == finding->id &&
		    (finding->nodes->len
			     ? g_strcmp0(gt_at(earlier->nodes, 0), finding->nodes->pdata[0]) == 0
			     : g_str_equal(earlier->summary, finding->summary)))
			return earlier;
	return NULL;
}

static void add_once(GPtrArray *findings, struct gt_finding *finding, const char *subject)
{
	struct gt_finding *duplicate = find_duplicate(findings, finding);
	if (!duplicate) {
		g_ptr_array_add(findings, finding);
		return;
	}
	if (!g_str_has_prefix(duplicate->summary, subject))
		gt_finding_add_evidence(duplicate, "The same happens in %s.", subject);
	gt_each(struct gt_suspect, suspect, finding->suspects)
		gt_finding_add_suspect(duplicate, suspect->pid, suspect->task);
	gt_finding_free(finding);
}

struct gt_finding *gt_incident_explain(const struct gt_snapshot *snapshot,
				       const struct gt_incident *incident)
{
	g_autofree char *subject = gt_words_process_and_pid(incident->process);
	struct gt_finding *finding = incident->failure->kind == GT_FAILURE_VALUE_MISSING
					     ? gt_incident_explain_lost_value(incident)
					     : explain_no_kernel(snapshot, incident, subject);
	finding = finding ? finding : explain_kernel(incident, subject);
	return finding ? finding : explain_call(incident, subject);
}

void gt_incidents_add_findings(const struct gt_snapshot *snapshot, GPtrArray *findings)
{
	g_autoptr(GPtrArray) incidents = gt_incidents_find(snapshot);
	gt_each(struct gt_incident, incident, incidents) {
		g_autofree char *subject = gt_words_process_and_pid(incident->process);
		if (gt_incident_is_current(incident))
			add_once(findings, gt_incident_explain(snapshot, incident), subject);
	}
}
