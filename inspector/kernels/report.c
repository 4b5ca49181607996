#include "inspector/kernels/report.h"

#include <fnmatch.h>

static void choice_free(void *data)
{
	struct gt_kernel_choice *choice = data;
	if (choice->introduced_from)
		g_ptr_array_unref(choice->introduced_from);
	g_free(choice);
}

struct gt_kernel_report *gt_kernel_report_new(void)
{
	struct gt_kernel_report *report = g_new0(struct gt_kernel_report, 1);
	report->nodes = g_ptr_array_new_with_free_func(choice_free);
	report->findings = g_ptr_array_new_with_free_func((GDestroyNotify)gt_finding_free);
	report->gaps = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free);
	report->findings_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	report->strings = g_string_chunk_new(BUFSIZ);
	report->kernel_lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	return report;
}

void gt_kernel_report_free(struct gt_kernel_report *report)
{
	if (!report)
		return;
	g_ptr_array_unref(report->nodes);
	g_ptr_array_unref(report->findings);
	g_ptr_array_unref(report->gaps);
	g_hash_table_unref(report->findings_by_key);
	g_string_chunk_free(report->strings);
	g_ptr_array_unref(report->kernel_lists);
	g_free(report);
}

bool gt_kernel_report_is_runnable(const struct gt_kernel_report *report)
{
	gt_each(struct gt_finding, finding, report->findings)
		if (finding->severity == GT_SEVERITY_ERROR)
			return false;
	return true;
}

const char *gt_kernel_report_keep(struct gt_kernel_report *report, const char *text)
{
	return text ? g_string_chunk_insert_const(report->strings, text) : NULL;
}

struct gt_kernel_choice *gt_kernel_report_add_node(struct gt_kernel_report *report,
						   const char *name, const char *op,
						   const char *function)
{
	struct gt_kernel_choice *choice = g_new0(struct gt_kernel_choice, 1);
	choice->name = gt_kernel_report_keep(report, name);
	choice->op = gt_kernel_report_keep(report, op);
	choice->function = gt_kernel_report_keep(report, function);
	choice->pid = GT_ABSENT;
	g_ptr_array_add(report->nodes, choice);
	return choice;
}

struct gt_finding *gt_kernel_report_finding(struct gt_kernel_report *report, const char *id,
					    enum gt_severity severity, const char *op,
					    const char *summary)
{
	g_autofree char *key = g_strdup_printf("%d %s", severity, summary);
	struct gt_finding *finding = g_hash_table_lookup(report->findings_by_key, key);
	if (finding)
		return finding;
	finding = gt_finding_new(id, severity, NULL);
	finding->summary = g_strdup(summary);
	finding->op = g_strdup(op);
	g_ptr_array_add(report->findings, finding);
	g_hash_table_insert(report->findings_by_key, g_steal_pointer(&key), finding);
	return finding;
}

struct gt_finding *gt_kernel_report_add_error(struct gt_kernel_report *report,
					      struct gt_kernel_choice *node, const char *id,
					      const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *summary = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	struct gt_finding *finding =
		gt_kernel_report_finding(report, id, GT_SEVERITY_ERROR, node->op, summary);
	node->is_problem = true;
	g_ptr_array_add(finding->nodes, g_strdup(node->name));
	return finding->nodes->len == 1 ? finding : NULL;
}

void gt_kernel_report_add_gap(struct gt_kernel_report *report, const char *what, const char *why,
			      const char *remedy)
{
	gt_gap_add(report->gaps, what, why, remedy);
	report->is_incomplete = true;
}

static int rank_of(const struct gt_finding *finding)
{
	static const char *const stages[] = { "@(format|opset)-*", "@(op|function)-*", "attr-*",
					      "device-*",	   "!(*-rewrite)",     "*" };
	int stage = 0;
	while (fnmatch(stages[stage], finding->id, FNM_EXTMATCH) != 0)
		stage++;
	return (int)(finding->severity * G_N_ELEMENTS(stages)) + stage;
}

static int compare_findings(const void *a, const void *b)
{
	return rank_of(*(struct gt_finding *const *)a) - rank_of(*(struct gt_finding *const *)b);
}

void gt_kernel_report_sort(struct gt_kernel_report *report)
{
	g_ptr_array_sort(report->findings, compare_findings);
}
