#include "inspector/kernels/check.h"

#include "common/base/text.h"
#include "inspector/kernels/checker.h"

enum {
	MOST_FUNCTIONS_NAMED = 8
};

/* A session places all of the main graph before it prunes any, but a function only when it runs. */
static bool is_in_question(const struct gt_plan *plan, const struct gt_plan_node *node)
{
	return node->is_needed || (!node->body->function && !plan->is_narrowed);
}

struct gt_finding *gt_blame_node(const struct gt_checker *checker, const struct gt_plan_node *node,
				 const char *id, enum gt_severity severity, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *problem = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	bool is_asked = is_in_question(checker->plan, node);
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
	if (finding->nodes->len == 1 && !node->is_needed)
		gt_finding_add_evidence(
			finding, "No output needs these nodes, but a session loads and places "
				 "the whole graph and fails on them. Strip them from the model.");
	return finding->nodes->len == 1 ? finding : NULL;
}

static void check_node(const struct gt_checker *checker, struct gt_plan_node *node)
{
	if (node->body->function && !node->is_needed)
		return;
	if (is_in_question(checker->plan, node)) {
		node->choice = gt_kernel_report_add_node(checker->report, node->def->name,
							 node->def->op, node->body->name);
		node->choice->kernels = node->op ? node->op->kernels : NULL;
	}
	bool is_valid = gt_validate_node(checker, node);
	gt_place_node(checker, node, is_valid);
}

struct gt_kernel_report *gt_kernels_check_model(const struct gt_model *model,
						const struct gt_registry *registry,
						const struct gt_kernel_question *question,
						GError **error)
{
	static const struct gt_kernel_question everything;
	question = question ? question : &everything;
	g_autoptr(gt_plan) plan = gt_plan_new(model, registry, question, error);
	if (!plan) {
		g_prefix_error(error, "%s: ", model->path);
		return NULL;
	}
	struct gt_checker checker = { plan, registry, question, gt_kernel_report_new() };
	gt_each(struct gt_body, body, plan->bodies)
		gt_each(struct gt_plan_node, node, body->nodes)
			check_node(&checker, node);
	if (!plan->is_narrowed)
		gt_validate_library(&checker);
	gt_predict_rewrites(&checker);
	gt_each(struct gt_finding, finding, checker.report->findings)
		finding->path = g_strdup(model->path);
	gt_kernel_report_sort(checker.report);
	return checker.report;
}

struct gt_kernel_report *gt_kernels_check(const char *path, const struct gt_registry *registry,
					  const struct gt_kernel_question *question, GError **error)
{
	g_autoptr(gt_model) model = gt_model_read(path, question ? question->tags : NULL, error);
	return model ? gt_kernels_check_model(model, registry, question, error) : NULL;
}
