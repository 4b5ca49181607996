#include "ui/graphtop/view/kernels.h"

#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/match.h"
#include "ui/graphtop/view/registry.h"

enum {
	MOST_FINDINGS = 10,
	MOST_NAMES = 4,
	MOST_GAPS = 4,
	MOST_OUTCOMES = 3,
};

static void put_headline(struct gt_page *page, const struct gt_view_kernels_input *input)
{
	const struct gt_kernel_report *report = input->report;
	const struct gt_finding *first = gt_at(report->findings, 0);
	const char *runtime = input->registry ? input->registry->runtime : NULL;
	unsigned introduced = 0;
	gt_each(struct gt_kernel_choice, node, report->nodes)
		introduced += node->introduced_from != NULL;
	unsigned own = report->nodes->len - introduced;
	if (!gt_kernel_report_is_runnable(report)) {
		gt_page_put(page, GT_RED, runtime ? "WILL NOT RUN" : "FAILING");
		gt_page_put(page, GT_BOLD, "%s%s: %s", runtime ? " on " : "",
			    runtime ? runtime : "", first->summary);
	} else if (report->is_incomplete) {
		gt_page_put(page, GT_YELLOW, "UNKNOWN");
		gt_page_put(page, GT_BOLD,
			    ": no kernel was found to be missing, but not all is known");
	} else if (runtime && report->is_unloaded) {
		gt_page_put(page, GT_GREEN, "NO KERNEL IS MISSING");
		gt_page_put(page, GT_BOLD, " on %s for %u node%s, but the model was not loaded",
			    runtime, own, own == 1 ? "" : "s");
	} else if (runtime) {
		gt_page_put(page, GT_GREEN, "RUNS");
		gt_page_put(page, GT_BOLD, " on %s: no kernel is missing for %u node%s", runtime,
			    own, own == 1 ? "" : "s");
		if (introduced)
			gt_page_put(page, GT_BOLD, ", or for %u that the optimiser will create",
				    introduced);
		if (report->has_loaded)
			gt_page_put(page, GT_BOLD, ", and the model loads");
	} else {
		gt_page_put(page, GT_GREEN, "FINE");
		gt_page_put(page, GT_BOLD, ": %u node%s a kernel", own,
			    own == 1 ? " has" : "s have");
	}
	gt_page_end_line(page);
}

static void put_finding(struct gt_page *page, const struct gt_finding *finding)
{
	gt_page_end_line(page);
	gt_report_finding(page, "", finding);
	g_autofree char *nodes = gt_text_list(finding->nodes, MOST_NAMES);
	if (*nodes)
		gt_page_line(page, GT_PLAIN, "    Nodes: %s", nodes);
	gt_report_own_advice(page, "    ", finding->advice);
	gt_page_end_line(page);
}

/* "CPU T=float", or why there is no kernel. */
static char *outcome_of(const struct gt_kernel_choice *node)
{
	g_autofree char *kernel = !node->chosen ? NULL
				  : node->brief ? g_strdup(node->brief)
						: gt_kernel_text(node->chosen);
	if (kernel && !node->remark)
		return g_steal_pointer(&kernel);
	if (kernel)
		return g_strdup_printf("%s (%s)", kernel, node->remark);
	return g_strdup(node->remark	     ? node->remark
			: node->kernel_class ? node->kernel_class
					     : "?");
}

struct op_row {
	const struct gt_kernel_choice *first;
	unsigned count;
	GPtrArray *outcomes;
};

static void op_row_free(void *data)
{
	g_ptr_array_unref(((struct op_row *)data)->outcomes);
	g_free(data);
}

static int compare_rows(const void *a, const void *b)
{
	const struct gt_kernel_choice *x = (*(struct op_row *const *)a)->first;
	const struct gt_kernel_choice *y = (*(struct op_row *const *)b)->first;
	return x->is_problem != y->is_problem ? y->is_problem - x->is_problem
					      : strcmp(x->op, y->op);
}

static void add_to_group(struct op_row *group, const struct gt_kernel_choice *node)
{
	const struct gt_kernel_choice *first = group->first;
	bool is_like_first = node->chosen == first->chosen && node->remark == first->remark &&
			     node->brief == first->brief &&
			     node->kernel_class == first->kernel_class;
	if (group->count++ && (is_like_first || group->outcomes->len > MOST_OUTCOMES))
		return;
	g_autofree char *outcome =
		node->kernel_class ? g_strdup(node->kernel_class) : outcome_of(node);
	gt_text_add_once(group->outcomes, outcome);
}

static GPtrArray *group_by_op(const GPtrArray *nodes)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func(op_row_free);
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	gt_each(struct gt_kernel_choice, node, nodes) {
		g_autofree char *key =
			g_strconcat(node->is_problem ? "!" : " ", node->introduced_from ? "*" : " ",
				    node->op, NULL);
		struct op_row *group = g_hash_table_lookup(by_key, key);
		if (!group) {
			group = g_new(struct op_row, 1);
			*group = (struct op_row){ node, 0, g_ptr_array_new_with_free_func(g_free) };
			g_ptr_array_add(groups, group);
			g_hash_table_insert(by_key, g_steal_pointer(&key), group);
		}
		add_to_group(group, node);
	}
	g_ptr_array_sort(groups, compare_rows);
	return groups;
}

static void put_ops(struct gt_page *page, const GPtrArray *nodes)
{
	g_autoptr(GPtrArray) groups = group_by_op(nodes);
	g_autoptr(GPtrArray) rows = gt_page_rows_new();
	bool has_introduced = false;
	g_ptr_array_add(rows, GT_ROW(g_strdup(" "), g_strdup("OP"), g_strdup("NODES"),
				     g_strdup("REGISTERED"), g_strdup("CHOSEN")));
	gt_each(struct op_row, group, groups) {
		const struct gt_kernel_choice *node = group->first;
		if (group->outcomes->len > MOST_OUTCOMES)
			gt_text_replace((char **)&group->outcomes->pdata[MOST_OUTCOMES],
					g_strdup("..."));
		g_ptr_array_add(group->outcomes, NULL);
		has_introduced |= node->introduced_from != NULL;
		g_ptr_array_add(
			rows, GT_ROW(g_strdup(node->is_problem ? "!" : " "),
				     g_strconcat(node->op, node->introduced_from ? " *" : "", NULL),
				     g_strdup_printf("%u", group->count),
				     g_strdup_printf("%u", node->kernels ? node->kernels->len : 0),
				     g_strjoinv("; ", (char **)group->outcomes->pdata)));
	}
	gt_page_end_line(page);
	gt_page_table(page, "", rows);
	gt_page_line(page, GT_DIM, "%s--all lists every node and kernel.",
		     has_introduced ? "* The optimiser will create it. " : "");
}

/* @p texts maps the kernels that were printed before to their descriptions. */
static void put_node(struct gt_page *page, const struct gt_kernel_choice *node, GHashTable *texts)
{
	gt_page_put(page, node->is_problem ? GT_RED : GT_BOLD, "%s", node->name);
	gt_page_put(page, GT_PLAIN, "  %s", node->op);
	if (node->device)
		gt_page_put(page, GT_PLAIN, " on %s", node->device);
	if (node->function)
		gt_page_put(page, GT_PLAIN, ", in %s", node->function);
	if (node->introduced_from) {
		g_autofree char *sources = gt_text_list(node->introduced_from, MOST_NAMES);
		gt_page_put(page, GT_PLAIN, ", made of %s", sources);
	}
	if (node->remark || node->kernel_class)
		gt_page_put(page, GT_PLAIN, ": %s",
			    node->remark ? node->remark : node->kernel_class);
	gt_page_end_line(page);
	for (unsigned i = 0; node->kernels && i < node->kernels->len; i++) {
		bool is_chosen = node->kernels->pdata[i] == node->chosen;
		char *kernel = g_hash_table_lookup(texts, node->kernels->pdata[i]);
		if (!kernel) {
			kernel = gt_kernel_text(node->kernels->pdata[i]);
			g_hash_table_insert(texts, node->kernels->pdata[i], kernel);
		}
		gt_page_line(page, is_chosen ? GT_GREEN : GT_DIM, "  %s %s%s",
			     is_chosen ? ">" : " ", kernel, is_chosen ? "  (chosen)" : "");
	}
}

void gt_view_kernels(struct gt_page *page, const struct gt_view_kernels_input *input, bool all)
{
	const struct gt_kernel_report *report = input->report;
	unsigned shown = all ? report->findings->len : MIN(report->findings->len, MOST_FINDINGS);
	put_headline(page, input);
	for (unsigned i = 0; i < shown; i++)
		put_finding(page, report->findings->pdata[i]);
	if (shown < report->findings->len)
		gt_page_line(page, GT_DIM, "%u more findings are in --all.",
			     report->findings->len - shown);
	if (all) {
		gt_page_end_line(page);
		g_autoptr(GHashTable) texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		gt_each(struct gt_kernel_choice, node, report->nodes)
			put_node(page, node, texts);
	} else if (report->nodes->len) {
		put_ops(page, report->nodes);
	}
	gt_report_gaps(page, report->gaps, all ? report->gaps->len : MOST_GAPS);
}

static json_t *kernel_json(const struct gt_kernel *kernel)
{
	g_autofree char *text = kernel ? gt_kernel_text(kernel) : NULL;
	return gt_json_text(text);
}

/* All nodes of one op share a single JSON list of its kernels. */
static json_t *kernels_json(GHashTable *lists, const GPtrArray *kernels)
{
	json_t *list = g_hash_table_lookup(lists, kernels);
	if (!list) {
		list = json_array();
		for (unsigned i = 0; kernels && i < kernels->len; i++)
			json_array_append_new(list, kernel_json(kernels->pdata[i]));
		g_hash_table_insert(lists, (void *)kernels, list);
		return list;
	}
	return json_incref(list);
}

json_t *gt_view_kernels_json(const struct gt_view_kernels_input *input)
{
	const struct gt_kernel_report *report = input->report;
	json_t *json = gt_report_json("graphtop-kernels", report->findings, report->gaps);
	json_t *nodes = json_array();
	g_autoptr(GHashTable) lists = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_kernel_choice, node, report->nodes)
		json_array_append_new(
			nodes, json_pack("{so so so? so? so so? so* so* so* so*}", "name",
					 gt_json_text(node->name), "op", gt_json_text(node->op),
					 "device", gt_json_text(node->device), "function",
					 gt_json_text(node->function), "kernels",
					 kernels_json(lists, node->kernels), "chosen",
					 kernel_json(node->chosen), "introduced_from",
					 node->introduced_from
						 ? gt_report_texts_json(node->introduced_from)
						 : NULL,
					 "remark", gt_json_text(node->remark), "class",
					 gt_json_text(node->kernel_class), "pid",
					 gt_json_number(node->pid)));
	gt_json_put(json, "runs", json_boolean(gt_kernel_report_is_runnable(report)));
	if (input->registry) {
		gt_json_put(json, "loaded", report->has_loaded ? json_true() : NULL);
		gt_json_put(json, "model", gt_json_text(input->subject));
		gt_json_put(json, "runtime", gt_view_runtime_json(input->registry));
	}
	gt_json_put(json, "nodes", nodes);
	return json;
}
