#include "inspector/kernels/tensorflow/checker.h"

enum {
	MOST_FUNCTIONS_NAMED = 8
};

struct gt_finding *gt_checker_add_finding(const struct gt_checker *checker,
					  const struct gt_plan_node *node, const char *id,
					  enum gt_severity severity, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *problem = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	bool is_asked = gt_plan_node_is_in_scope(checker->plan, node);
	g_autofree char *summary = g_strconcat(
		problem, is_asked ? NULL : ", in nodes that were not asked about", NULL);
	struct gt_finding *finding = gt_kernel_report_finding(
		checker->report, id, is_asked ? severity : MAX(severity, GT_SEVERITY_WARNING),
		node->def->op, summary);
	g_ptr_array_add(finding->nodes, g_strdup(node->def->name));
	if (node->choice && severity == GT_SEVERITY_ERROR)
		node->choice->is_problem = true;
	if (node->body->name && finding->evidence->len < MOST_FUNCTIONS_NAMED)
		gt_finding_add_evidence(finding, "In function %s.", node->body->name);
	if (node->is_needed || node->is_port)
		g_hash_table_add(checker->needed_findings, finding);
	else
		g_hash_table_add(checker->unneeded_findings, finding);
	return finding->nodes->len == 1 ? finding : NULL;
}

void gt_checker_note_unneeded(const struct gt_checker *checker)
{
	gt_each(struct gt_finding, finding, checker->report->findings)
		if (g_hash_table_contains(checker->unneeded_findings, finding) &&
		    !g_hash_table_contains(checker->needed_findings, finding))
			gt_finding_add_evidence(
				finding,
				"No output needs these nodes, but a session loads and places "
				"the whole graph and fails on them. Strip them from the model.");
}
