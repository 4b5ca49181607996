/* A node's device and kernel, as TensorFlow's placer finds them, and why there is none. */
#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/checker.h"
#include "inspector/kernels/tensorflow/patterns.h"

enum {
	MOST_LISTED = 24
};

char *gt_op_constrained_attributes(const struct gt_op *op, const GPtrArray *attributes)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_kernel, kernel, op->kernels)
		gt_each(struct gt_attribute, constraint, kernel->attributes) {
			const char *value = gt_attribute_value(attributes, constraint->name);
			g_autofree char *part = g_strconcat(constraint->name, "=", value, NULL);
			if (value)
				gt_text_add_once(parts, part);
		}
	if (gt_attribute_kernel_label(attributes))
		g_ptr_array_add(parts,
				g_strconcat("label ", gt_attribute_kernel_label(attributes), NULL));
	g_autofree char *list = gt_text_list(parts, MOST_LISTED);
	return g_strconcat(*list ? " with " : "", list, NULL);
}

static void add_listing(struct gt_finding *finding, const char *lead, const GPtrArray *items)
{
	g_autofree char *list = gt_text_list(items, MOST_LISTED);
	if (items->len)
		gt_finding_add_evidence(finding, "%s %s.", lead, list);
}

/* If the value of @p attribute alone rules out all @p kernels, say so and return true. */
static bool explain_attribute(struct gt_finding *finding, const GPtrArray *kernels,
			      const struct gt_attribute *attribute)
{
	g_autoptr(GPtrArray) offered = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_kernel, kernel, kernels) {
		const char *choices = gt_attribute_value(kernel->attributes, attribute->name);
		if (!choices || gt_attribute_is_allowed(choices, attribute->value))
			return false;
		gt_text_add_once(offered, choices);
	}
	g_autofree char *lead =
		g_strdup_printf("The constraint on %s fails: it is %s, and there are "
				"kernels for",
				attribute->name, attribute->value);
	add_listing(finding, lead, offered);
	return true;
}

static void explain_constraints(struct gt_finding *finding, const GPtrArray *kernels,
				const GPtrArray *attributes)
{
	bool is_explained = false;
	gt_each(struct gt_attribute, attribute, attributes)
		is_explained |= explain_attribute(finding, kernels, attribute);
	if (is_explained)
		return;
	g_autoptr(GPtrArray) combinations = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_kernel, kernel, kernels) {
		g_autofree char *constraints = gt_kernel_constraints(kernel);
		g_ptr_array_add(combinations, g_strconcat("(", constraints, ")", NULL));
	}
	add_listing(finding, "Each value has a kernel, but not this combination. Registered are",
		    combinations);
}

void gt_op_explain_mismatch(struct gt_finding *finding, const struct gt_op *op,
			    const char *device_type, const GPtrArray *attributes)
{
	g_autoptr(GPtrArray) candidates = g_ptr_array_new();
	g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) elsewhere = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_kernel, kernel, op->kernels) {
		if (!g_str_equal(kernel->device, device_type) &&
		    !g_str_equal(kernel->device, GT_DEFAULT_DEVICE))
			gt_text_add_once(elsewhere, kernel->device);
		else if (g_strcmp0(kernel->label, gt_attribute_kernel_label(attributes)) == 0)
			g_ptr_array_add(candidates, kernel);
		else
			gt_text_add_once(labels, kernel->label ? kernel->label : "no label");
	}
	if (candidates->len)
		explain_constraints(finding, candidates, attributes);
	else if (labels->len)
		add_listing(finding,
			    "The label in the attribute _kernel fails: there are kernels with",
			    labels);
	else
		gt_finding_add_evidence(finding, "The op is registered, with no kernel %s%s.",
					elsewhere->len ? "for " : "at all",
					elsewhere->len ? device_type : "");
	add_listing(finding, "It has kernels for other devices:", elsewhere);
}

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
		add_listing(finding, "This runtime has", checker->registry->devices);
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
	if (choice->remark)
		return;
	g_autoptr(GPtrArray) fitting =
		gt_kernel_best_matches(node->op->kernels, device.type, node->attributes);
	choice->chosen = fitting->len == 1 ? fitting->pdata[0] : NULL;
	choice->remark = choice->chosen ? NULL : fitting->len ? "several fit" : "no kernel";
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
