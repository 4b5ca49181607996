#include "inspector/kernels/live.h"

#include <inttypes.h>

#include "inspector/kernels/match.h"

GPtrArray *gt_process_kernels(const struct gt_process *process, const char *op)
{
	GPtrArray *kernels = g_ptr_array_new();
	gt_each(struct gt_kernel, kernel, process->kernels)
		if (g_str_equal(kernel->op, op))
			g_ptr_array_add(kernels, kernel);
	return kernels;
}

GPtrArray *gt_node_kernels(const GPtrArray *kernels, const char *device, const struct gt_node *node)
{
	struct gt_device parsed = gt_device_parse(device);
	g_autoptr(GPtrArray) fitting =
		gt_kernel_best_matches(kernels, *parsed.type ? parsed.type : NULL,
				       node->attributes->len ? node->attributes : NULL);
	g_autoptr(GPtrArray) named = g_ptr_array_new();
	gt_each(struct gt_kernel, kernel, fitting)
		if (g_strcmp0(kernel->name, node->kernel) == 0)
			g_ptr_array_add(named, kernel);
	return g_ptr_array_ref(named->len ? named : fitting);
}

struct listing {
	struct gt_kernel_report *report;
	const struct gt_process *process;
	GHashTable *kernels_by_op, *listed;
};

static void add_node(const struct listing *listing, const struct gt_step *graph,
		     const struct gt_node *node)
{
	struct gt_kernel_report *report = listing->report;
	GPtrArray *kernels = g_hash_table_lookup(listing->kernels_by_op, node->op);
	if (!kernels) {
		kernels = gt_process_kernels(listing->process, node->op);
		g_ptr_array_add(report->kernel_lists, kernels);
		g_hash_table_insert(listing->kernels_by_op, node->op, kernels);
	}
	g_autoptr(GPtrArray) fitting = gt_node_kernels(kernels, graph->device, node);
	const struct gt_kernel *chosen = fitting->len == 1 ? fitting->pdata[0] : NULL;
	// List each node once. Steps repeat their graph's nodes, and all eager calls of an op share
	// a name.
	if (!g_hash_table_add(listing->listed,
			      g_strdup_printf("%s %s %s %p", node->name, node->op,
					      node->kernel ? node->kernel : "", (void *)chosen)))
		return;
	struct gt_device device = gt_device_parse(graph->device);
	struct gt_kernel_choice *choice =
		gt_kernel_report_add_node(report, node->name, node->op, NULL);
	choice->pid = listing->process->pid;
	choice->device = *device.type ? gt_kernel_report_keep(report, device.type) : NULL;
	choice->kernels = kernels;
	choice->chosen = chosen;
	choice->kernel_class = gt_kernel_report_keep(report, node->kernel);
}

/* Skip a step whose graph was sent too, because only the graph has the nodes' details. */
static void add_nodes(const struct listing *listing, const GPtrArray *steps)
{
	const GPtrArray *graphs = listing->process->graphs;
	gt_each(struct gt_step, step, steps) {
		bool is_described = false;
		gt_each(struct gt_step, graph, graphs)
			is_described |= step->graph != GT_ABSENT && graph->graph == step->graph;
		for (unsigned i = 0; (steps == graphs || !is_described) && i < step->nodes->len;
		     i++)
			add_node(listing, step, step->nodes->pdata[i]);
	}
}

static void add_failures(struct gt_kernel_report *report, const struct gt_process *process)
{
	gt_each(struct gt_failure, failure, process->failures) {
		if (failure->kind != GT_FAILURE_NO_KERNEL)
			continue;
		g_autofree char *summary =
			g_strdup_printf("process %" PRId64 " could not create the kernel of %s",
					process->pid, failure->node ? failure->node : "a node");
		struct gt_finding *finding = gt_kernel_report_finding(
			report, "kernel-missing",
			failure->recovered || failure->calls_since ? GT_SEVERITY_WARNING
								   : GT_SEVERITY_ERROR,
			NULL, summary);
		if (failure->message)
			gt_finding_add_evidence(finding, "%s", failure->message);
		if (finding->advice)
			continue;
		finding->advice =
			g_strdup("Load the plugin that has the kernel, or use a build that "
				 "has it. `graphtop kernels MODEL` finds all that a "
				 "TensorFlow model lacks.");
		gt_finding_add_suspect(finding, process->pid, process->task);
		if (failure->node)
			g_ptr_array_add(finding->nodes, g_strdup(failure->node));
	}
}

static void add_process(struct gt_kernel_report *report, const struct gt_process *process)
{
	g_autoptr(GHashTable) kernels_by_op = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct listing listing = { report, process, kernels_by_op, listed };
	add_nodes(&listing, process->graphs);
	add_nodes(&listing, process->steps);
	add_failures(report, process);

	g_autofree char *what = g_strdup_printf("the kernels of process %" PRId64, process->pid);
	if (!process->runtime)
		gt_kernel_report_add_gap(report, what, "no graph runtime was seen in it",
					 "`graphtop list` shows the processes that have one");
	else if (!g_hash_table_size(listed))
		gt_kernel_report_add_gap(
			report, what, "no graph was found in it",
			"look while it runs a step, or start it with `graphtop run`");
	else if (!process->kernels->len)
		gt_kernel_report_add_gap(report, what, "its registry was not read",
					 "attach to it, or save the snapshot with --details");
}

struct gt_kernel_report *gt_kernel_report_of_snapshot(const struct gt_snapshot *snapshot)
{
	struct gt_kernel_report *report = gt_kernel_report_new();
	gt_each(struct gt_process, process, snapshot->processes) {
		add_process(report, process);
		for (unsigned i = 0; process->incomplete && i < process->gaps->len; i++) {
			const struct gt_gap *gap = process->gaps->pdata[i];
			gt_kernel_report_add_gap(report, gap->what, gap->why, gap->remedy);
		}
	}
	gt_kernel_report_sort(report);
	return report;
}
