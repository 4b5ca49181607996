#include "inspector/kernels/tensorflow/check.h"

#include "common/base/text.h"
#include "inspector/kernels/tensorflow/checker.h"

static void check_node(const struct gt_checker *checker, struct gt_plan_node *node)
{
	if (node->body->function && !node->is_needed)
		return;
	if (gt_plan_node_is_in_scope(checker->plan, node)) {
		node->choice = gt_kernel_report_add_node(checker->report, node->def->name,
							 node->def->op, node->body->name);
		node->choice->kernels = node->op ? node->op->kernels : NULL;
	}
	bool is_valid = gt_checker_validate_node(checker, node);
	gt_checker_place_node(checker, node, is_valid);
}

struct gt_kernel_report *gt_tfmodel_check(const struct gt_tfmodel *model,
					  const struct gt_registry *registry,
					  const struct gt_model_options *options, GError **error)
{
	g_autoptr(gt_plan) plan = gt_plan_new(model, registry, options, error);
	if (!plan)
		return NULL;
	g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL),
			      unneeded = g_hash_table_new(NULL, NULL);
	struct gt_checker checker = { plan,   registry, options, gt_kernel_report_new(),
				      needed, unneeded };
	gt_each(struct gt_plan_body, body, plan->bodies)
		gt_each(struct gt_plan_node, node, body->nodes)
			check_node(&checker, node);
	if (!plan->is_narrowed)
		gt_checker_validate_library(&checker);
	gt_checker_predict_rewrites(&checker);
	gt_checker_note_unneeded(&checker);
	return checker.report;
}
