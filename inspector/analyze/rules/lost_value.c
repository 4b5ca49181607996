#include "inspector/analyze/rules/lost_value.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/rules/rules.h"
#include "inspector/model/flow.h"
#include "inspector/model/infer.h"

enum {
	MOST_NAMED = 4,
	PATH_ENDS = 3, /**< Nodes shown at either end of a long path. */
};

static const struct gt_rule dead_branch_fetched = {
	.id = "dead-branch-fetched",
	.advice = "Fetch a value that exists on both branches, by merging them first.",
};

static const struct gt_rule node_never_ran = {
	.id = "node-never-ran",
	.advice = "The graph is not at fault: the executor lost a ready node. Report this with the "
		  "runtime's version and the processor. A pool of one thread may avoid the race.",
};

/** The path from the requested output back to the node that the search has reached. */
struct trace {
	const struct gt_incident *incident;
	const struct gt_evidence *where;
	GPtrArray *path;
	int64_t port; /**< The output of the last node that had no value. */
};

static const struct gt_node *last_of(const struct trace *trace)
{
	return trace->path->pdata[trace->path->len - 1];
}

static const struct gt_node *missing_output(const struct gt_step *step)
{
	gt_each(struct gt_node, node, step->nodes)
		if (node->fetched
			    ? gt_step_input_is_dead(step, node, 0) || node->state != GT_NODE_DONE
			    : node->action == GT_ACTION_OUTPUT && node->state != GT_NODE_DONE)
			return node;
	return NULL;
}

/* A dead node is explained by a dead input, and a node that never ran by an input that did not. */
static bool follow_input(struct trace *trace, GHashTable *seen)
{
	const struct gt_step *step = trace->where->step;
	const struct gt_node *node = last_of(trace);
	for (int wants_dead = node->state != GT_NODE_WAITING; wants_dead >= 0; wants_dead--)
		for (unsigned slot = 0; slot < node->inputs->len; slot++) {
			struct gt_node *input = gt_step_input(step, node, slot);
			bool explains = wants_dead ? gt_step_input_is_dead(step, node, slot)
						   : input && !gt_node_is_over(input);
			if (explains && g_hash_table_add(seen, input)) {
				g_ptr_array_add(trace->path, input);
				trace->port = gt_number_at(node->ports, slot);
				return true;
			}
		}
	return false;
}

static bool follow_channel(struct trace *trace, GHashTable *seen)
{
	const char *channel = last_of(trace)->channel;
	gt_each(struct gt_evidence, evidence, trace->incident->evidence)
		gt_each(struct gt_node, node, evidence->step->nodes)
			if (node->action == GT_ACTION_SEND && channel &&
			    g_strcmp0(node->channel, channel) == 0 &&
			    g_hash_table_add(seen, node)) {
				g_ptr_array_add(trace->path, node);
				trace->where = evidence;
				return true;
			}
	return false;
}

static void follow(struct trace *trace)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	for (bool goes_on = true; goes_on;) {
		const struct gt_node *node = last_of(trace);
		if (node->state != GT_NODE_DONE || node->action == GT_ACTION_SEND)
			goes_on = follow_input(trace, seen);
		else
			goes_on = node->action == GT_ACTION_RECEIVE && follow_channel(trace, seen);
	}
}

static void add_path(struct gt_finding *finding, const struct trace *trace, const char *title)
{
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned length = trace->path->len;
	for (unsigned i = length; i-- > 0;) {
		const struct gt_node *node = trace->path->pdata[i];
		bool is_shown =
			i < PATH_ENDS || length - i <= PATH_ENDS || length == 2 * PATH_ENDS + 1;
		if (is_shown)
			g_string_append_printf(text, "%s%s", text->len ? " > " : "", node->name);
		else if (i == PATH_ENDS)
			g_string_append_printf(text, " > (%u more)", length - 2 * PATH_ENDS);
		if (finding->nodes->len < GT_MOST_FINDING_NODES)
			gt_text_add_once(finding->nodes, node->name);
	}
	gt_finding_add_evidence(finding, "%s: %s.", title, text->str);
}

static const struct gt_node *predicate_of(const struct gt_step *step, const struct gt_node *node)
{
	const struct gt_node *predicate = gt_step_input(step, node, 1);
	// Skip the forwarding nodes that frameworks insert, which mean nothing to the user.
	for (unsigned hops = 0; predicate && hops < step->nodes->len; hops++) {
		const struct gt_node *source = gt_step_input(step, predicate, 0);
		if (!source || !predicate->only_forwards)
			break;
		predicate = source;
	}
	return predicate;
}

static struct gt_finding *blame_switch(const struct trace *trace, const char *subject)
{
	const struct gt_node *gate = last_of(trace);
	const struct gt_node *predicate = predicate_of(trace->where->step, gate);
	struct gt_finding *finding = gt_incident_finding(trace->incident, &dead_branch_fetched);
	finding->summary =
		g_strdup_printf("%s asks for a value on the branch that %s %s did not take.",
				subject, gate->op, gate->name);
	add_path(finding, trace, "The dead path");
	if (predicate) {
		gt_finding_add_evidence(finding,
					"Its predicate %s (%s) chose output %" PRId64
					", so output %" PRId64 " had no value.",
					predicate->name, predicate->op, gate->branch, trace->port);
		gt_text_add_once(finding->nodes, predicate->name);
	}
	if (gate->branch_before != GT_ABSENT && gate->branch_before != gate->branch)
		gt_finding_add_evidence(finding,
					"In the last good step it chose output %" PRId64 ".",
					gate->branch_before);
	return finding;
}

static void add_names(struct gt_finding *finding, const char *title, const GPtrArray *names)
{
	g_autofree char *list = gt_text_list(names, MOST_NAMED);
	if (names->len)
		gt_finding_add_evidence(finding, "%s: %s.", title, list);
}

static void add_differences(struct gt_finding *finding, const struct gt_step *step)
{
	g_autoptr(GPtrArray) skipped = g_ptr_array_new();
	g_autoptr(GPtrArray) added = g_ptr_array_new();
	g_autoptr(GPtrArray) switched = g_ptr_array_new();
	gt_each(struct gt_node, node, step->nodes) {
		bool ran = node->state == GT_NODE_DONE;
		if (!node->silent && ran != node->ran_before)
			g_ptr_array_add(ran ? added : skipped, node->name);
		else if (node->branch != node->branch_before)
			g_ptr_array_add(switched, node->name);
	}
	add_names(finding, "Ran in the last good step but not in this one", skipped);
	add_names(finding, "Ran only in this one", added);
	add_names(finding, "Took another branch than in the last good step", switched);
	if (!added->len && !switched->len)
		gt_finding_add_evidence(finding, "Every other node did as in the last good step.");
}

static struct gt_finding *blame_executor(const struct trace *trace, const char *subject)
{
	const struct gt_step *step = trace->where->step;
	const struct gt_node *node = last_of(trace);
	struct gt_finding *finding = gt_incident_finding(trace->incident, &node_never_ran);
	finding->summary = g_strdup_printf("%s lost a value that no Switch explains: node %s (%s) "
					   "never ran, although its inputs were done.",
					   subject, node->name, node->op);
	add_path(finding, trace, "The path to the missing output");
	g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
	for (unsigned slot = 0; slot < node->inputs->len && slot <= MOST_NAMED; slot++)
		if (gt_step_input(step, node, slot))
			gt_text_add_once(inputs, gt_step_input(step, node, slot)->name);
	add_names(finding, "Its inputs, all done", inputs);
	if (step->good_runs > 0)
		add_differences(finding, step);
	return finding;
}

static struct gt_finding *explain(struct trace *trace)
{
	follow(trace);
	const struct gt_node *cause = last_of(trace);
	g_autofree char *subject = gt_words_process_and_pid(trace->incident->process);
	if (cause->state == GT_NODE_DONE && cause->action == GT_ACTION_SWITCH && !cause->valueless)
		return blame_switch(trace, subject);
	// In a loop, inputs that have not run may be the ones that come round from the node itself.
	return cause->state == GT_NODE_WAITING && !cause->loop ? blame_executor(trace, subject)
							       : NULL;
}

struct gt_finding *gt_incident_explain_lost_value(const struct gt_incident *incident)
{
	gt_each(struct gt_evidence, evidence, incident->evidence) {
		const struct gt_node *output = missing_output(evidence->step);
		if (!output)
			continue;
		g_autoptr(GPtrArray) path = g_ptr_array_new();
		g_ptr_array_add(path, (void *)output);
		struct trace trace = { incident, evidence, path, GT_ABSENT };
		struct gt_finding *finding = explain(&trace);
		if (finding) {
			gt_incident_add_details(finding, incident, evidence);
			return finding;
		}
	}
	return NULL;
}
