#include "inspector/kernels/diff.h"

#include "common/base/text.h"
#include "inspector/kernels/match.h"
#include "inspector/model/schema.h"

enum {
	MOST_COMBINATIONS = 1 << 16 /**< Tried per kernel. */
};

static void op_diff_free(void *data)
{
	struct gt_op_diff *diff = data;
	g_ptr_array_unref(diff->attributes);
	g_ptr_array_unref(diff->kernels);
	g_free(diff);
}

static void compare_attribute(struct gt_op_diff *diff, const struct gt_op_attribute *attribute,
			      const struct gt_op_attribute *other)
{
	if (!other)
		g_ptr_array_add(diff->attributes, g_strdup(attribute->name));
	if (!other || !other->allowed || !attribute->allowed)
		return;
	g_auto(GStrv) values = g_strsplit(attribute->allowed, "|", -1);
	for (char **value = values; *value; value++)
		if (!gt_attribute_is_allowed(other->allowed, *value))
			g_ptr_array_add(diff->attributes,
					g_strconcat(attribute->name, "=", *value, NULL));
}

/*
 * Set @p single to combination @p number of the values that @p kernel allows. Returns false after
 * the last combination.
 */
static bool pick(const struct gt_kernel *kernel, unsigned number, struct gt_kernel *single)
{
	g_ptr_array_set_size(single->attributes, 0);
	gt_each(struct gt_attribute, constraint, kernel->attributes) {
		g_auto(GStrv) values = g_strsplit(constraint->value, "|", -1);
		unsigned count = MAX(g_strv_length(values), 1);
		*gt_kernel_add_attribute(single) =
			(struct gt_attribute){ g_strdup(constraint->name),
					       g_strdup(*values ? values[number % count] : "") };
		number /= count;
	}
	return number == 0;
}

/* Builds group types into registrations differently, so each combination is looked up. */
static void compare_kernel(struct gt_op_diff *diff, const struct gt_kernel *kernel,
			   const struct gt_op *other)
{
	struct gt_kernel *single = gt_record_new(&gt_kernel_record);
	struct gt_attribute label = { GT_LABEL_ATTRIBUTE, kernel->label };
	single->device = g_strdup(kernel->device);
	single->label = g_strdup(kernel->label);
	for (unsigned i = 0; i < MOST_COMBINATIONS && pick(kernel, i, single); i++) {
		g_autoptr(GPtrArray) attributes = g_ptr_array_new();
		g_ptr_array_extend(attributes, single->attributes, NULL, NULL);
		g_ptr_array_add(attributes, &label);
		g_autoptr(GPtrArray) fitting =
			gt_kernel_best_matches(other->kernels, kernel->device, attributes);
		if (!fitting->len)
			g_ptr_array_add(diff->kernels, gt_kernel_text(single));
	}
	gt_kernel_record.free(single);
}

static bool is_for_compiler(const struct gt_kernel *kernel)
{
	return GT_MATCHES(kernel->device, "XLA_*_JIT");
}

/* XLA registers its kernels on first use, so a registry without them says nothing about them. */
static bool lists_compiler_kernels(const struct gt_registry *registry)
{
	gt_each(struct gt_op, op, registry->ops)
		gt_each(struct gt_kernel, kernel, op->kernels)
			if (is_for_compiler(kernel))
				return true;
	return false;
}

GPtrArray *gt_registry_diff(const struct gt_registry *other, const struct gt_registry *full)
{
	bool compares_all = lists_compiler_kernels(other);
	GPtrArray *lacks = g_ptr_array_new_with_free_func(op_diff_free);
	gt_each(struct gt_op, op, full->ops) {
		const struct gt_op *counterpart = gt_registry_op(other, op->name);
		struct gt_op_diff *diff = g_new(struct gt_op_diff, 1);
		*diff = (struct gt_op_diff){ op->name, !counterpart,
					     g_ptr_array_new_with_free_func(g_free),
					     g_ptr_array_new_with_free_func(g_free) };
		if (counterpart) {
			gt_each(struct gt_op_attribute, attribute, op->attributes)
				compare_attribute(diff, attribute,
						  gt_op_attribute(counterpart, attribute->name));
			gt_each(struct gt_kernel, kernel, op->kernels)
				if (compares_all || !is_for_compiler(kernel))
					compare_kernel(diff, kernel, counterpart);
		}
		if (diff->is_whole_op || diff->attributes->len || diff->kernels->len)
			g_ptr_array_add(lacks, diff);
		else
			op_diff_free(diff);
	}
	return lacks;
}
