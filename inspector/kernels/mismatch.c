#include "inspector/kernels/mismatch.h"

#include "common/base/text.h"
#include "inspector/kernels/match.h"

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

void gt_finding_add_listing(struct gt_finding *finding, const char *lead, const GPtrArray *items)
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
	gt_finding_add_listing(finding, lead, offered);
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
	gt_finding_add_listing(finding,
			       "Each value has a kernel, but not this combination. Registered are",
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
		gt_finding_add_listing(
			finding, "The label in the attribute _kernel fails: there are kernels with",
			labels);
	else
		gt_finding_add_evidence(finding, "The op is registered, with no kernel %s%s.",
					elsewhere->len ? "for " : "at all",
					elsewhere->len ? device_type : "");
	gt_finding_add_listing(finding, "It has kernels for other devices:", elsewhere);
}
