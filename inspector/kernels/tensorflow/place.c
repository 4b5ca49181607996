/* A node's device and kernel, as TensorFlow's placer finds them, and why there is none. */
#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/checker.h"
#include "inspector/kernels/tensorflow/patterns.h"

/* The optimiser places a function softly as it inlines it, whatever the session allows. */
static bool may_be_moved(const struct gt_checker *checker, const struct gt_plan_node *node)
{
	return node->body->function && !checker->options->device &&
	       gt_plan_is_optimised(checker->plan);
}

static bool is_present(const struct gt_checker *checker, const struct gt_plan_node *node,
		       const char *name, const struct gt_device *device)
{
	bool is_here = !*device->type ||
		       gt_registry_has_device(checker->registry, device->type, device->index);
	if (checker->options->soft_placement || (is_here && !device->is_remote))
		return is_here;
	bool is_avoidable = device->is_remote || may_be_moved(checker, node);
	struct gt_finding *finding =
		gt_checker_add_finding(checker, node, "device-absent",
				       is_avoidable ? GT_SEVERITY_WARNING : GT_SEVERITY_ERROR,
				       device->is_remote ? "the device %s exists only in a cluster"
							 : "there is no device %s",
				       name);
	if (finding) {
		gt_finding_add_listing(finding, "This runtime has", checker->registry->devices);
		if (may_be_moved(checker, node))
			gt_finding_add_evidence(finding,
						"The optimiser moves these nodes if it inlines "
						"their function, as it usually does.");
		finding->advice =
			g_strdup("Set allow_soft_placement in the session's ConfigProto (the bytes "
				 "38 01 for TF_SetConfig), or export the model with "
				 "clear_devices=True. --soft-placement checks it that way.");
	}
	return is_here;
}

/* Among kernels of one priority, accelerators come first, and XLA's devices last. */
static int rank_of(const char *type)
{
	return g_str_has_prefix(type, "XLA_") ? 0 : g_str_equal(type, "CPU") ? 1 : 2;
}

static struct gt_device best_device(const struct gt_checker *checker,
				    const struct gt_plan_node *node)
{
	struct gt_device best = { "CPU" };
	if (checker->registry->devices->len == 1)
		return gt_device_parse(checker->registry->devices->pdata[0]);
	int64_t best_priority = INT64_MIN;
	gt_each(char, name, checker->registry->devices) {
		struct gt_device device = gt_device_parse(name);
		int rank = rank_of(device.type);
		if (!node->op || (rank == 0 && node->body->function))
			continue;
		g_autoptr(GPtrArray) fitting =
			gt_kernel_best_matches(node->op->kernels, device.type, node->attributes);
		const struct gt_kernel *kernel = gt_at(fitting, 0);
		if (kernel && (kernel->priority > best_priority ||
			       (kernel->priority == best_priority && rank > rank_of(best.type)))) {
			best = device;
			best_priority = kernel->priority;
		}
	}
	return best;
}

static struct gt_device choose_device(const struct gt_checker *checker,
				      const struct gt_plan_node *node)
{
	const char *name = checker->options->device;
	name = name ? name : gt_plan_node_device(node);
	struct gt_device asked = gt_device_parse(name);
	bool is_here = is_present(checker, node, name, &asked);
	if (!*asked.type)
		return best_device(checker, node);
	bool is_soft =
		checker->options->soft_placement || (!is_here && may_be_moved(checker, node));
	if (!is_soft || !node->op)
		return asked;
	g_autoptr(GPtrArray) fitting =
		gt_kernel_best_matches(node->op->kernels, asked.type, node->attributes);
	return is_here && fitting->len ? asked : best_device(checker, node);
}

static void report_missing(const struct gt_checker *checker, const struct gt_plan_node *node,
			   const char *type, enum gt_severity severity)
{
	g_autofree char *values = gt_op_constrained_attributes(node->op, node->attributes);
	struct gt_finding *finding =
		gt_checker_add_finding(checker, node, "kernel-missing", severity,
				       "no %s kernel for %s%s", type, node->def->op, values);
	if (!finding)
		return;
	gt_op_explain_mismatch(finding, node->op, type, node->attributes);
	finding->advice = g_strdup(
		"Change the model to use a type or device that has a kernel, or use a build that "
		"has this one. If it is in a plugin, give that to --plugin.");
}

static void report_tie(const struct gt_checker *checker, const struct gt_plan_node *node,
		       const char *type, const GPtrArray *tied)
{
	gt_each(struct gt_attribute, attribute, node->attributes)
		if (g_str_equal(attribute->value, GT_ANY_VALUE))
			return;
	g_autofree char *values = gt_op_constrained_attributes(node->op, node->attributes);
	struct gt_finding *finding = gt_checker_add_finding(
		checker, node, "kernel-ambiguous", GT_SEVERITY_ERROR, "%u %s kernels tie for %s%s",
		tied->len, type, node->def->op, values);
	if (finding)
		finding->advice = g_strdup("Load just one of the libraries that register it, or "
					   "give one registration a higher Priority().");
}

static const char *why_no_kernel_is_needed(const struct gt_checker *checker,
					   const struct gt_plan_node *node)
{
	if (node->names_function)
		return "calls a function";
	if (!node->op)
		return "not registered";
	if (!node->body->is_compiled)
		return NULL;
	gt_kernel_report_add_gap(checker->report, "whether XLA can compile the model",
				 "functions with jit_compile use XLA's kernels, not these",
				 "run it once, or export it without jit_compile");
	return "compiled by XLA";
}

void gt_checker_place_node(const struct gt_checker *checker, const struct gt_plan_node *node,
			   bool reports_failure)
{
	struct gt_kernel_choice unlisted = { 0 }, *choice = node->choice ? node->choice : &unlisted;
	struct gt_device device = choose_device(checker, node);
	choice->device = gt_kernel_report_keep(checker->report, device.type);
	choice->remark = why_no_kernel_is_needed(checker, node);
	// Only a node that runs gets its kernel created.
	bool will_run = reports_failure && node->is_needed && !node->is_fed;
	bool is_module = node->op && g_str_equal(node->def->op, "XlaCallModule");
	if (will_run && is_module)
		gt_checker_check_xla_module(checker, node, device.type);
	if (choice->remark)
		return;
	g_autoptr(GPtrArray) fitting =
		gt_kernel_best_matches(node->op->kernels, device.type, node->attributes);
	choice->chosen = fitting->len == 1 ? fitting->pdata[0] : NULL;
	choice->remark = choice->chosen ? NULL : fitting->len ? "several fit" : "no kernel";
	if (will_run && choice->chosen)
		gt_checker_find_refusal(checker, node, device.type);
	if (!reports_failure || gt_grappler_pattern_always_replaces(node->def->op))
		return;
	// A missing device has been reported already, and explains the missing kernel.
	if (!checker->options->device &&
	    !gt_registry_has_device(checker->registry, device.type, GT_ABSENT))
		return;
	if (fitting->len > 1) {
		report_tie(checker, node, device.type, fitting);
	} else if (!fitting->len) {
		report_missing(checker, node, device.type, GT_SEVERITY_ERROR);
	} else if (rank_of(device.type) == 0 && !strstr(gt_plan_node_device(node), "XLA_") &&
		   !checker->options->device) {
		report_missing(checker, node, "CPU", GT_SEVERITY_WARNING);
		gt_kernel_report_add_gap(checker->report, "whether XLA can compile the model",
					 "nodes that have no CPU kernel fall back to an XLA device",
					 "run it once");
	}
}
