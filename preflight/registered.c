#include "preflight/registered.h"

#include "inspector/kernels/diff.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/dump.h"

struct gt_registered *gt_registered_new(const struct gt_plugin_result *result)
{
	if (!result->after || !result->loads)
		return NULL;
	g_autoptr(gt_registry) before = gt_registry_of_step(result->before, NULL);
	g_autoptr(gt_registry) after = gt_registry_of_step(result->after, NULL);
	if (!before || !after)
		return NULL;
	struct gt_registered *registered = g_new(struct gt_registered, 1);
	registered->ops = g_ptr_array_new_with_free_func(g_free);
	registered->kernel_ops = g_ptr_array_new_with_free_func(g_free);
	registered->kernels = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) added = gt_registry_diff(before, after);
	gt_each(struct gt_op_diff, lack, added) {
		if (lack->is_whole_op) {
			g_ptr_array_add(registered->ops, g_strdup(lack->op));
			gt_each(struct gt_kernel, kernel, gt_registry_op(after, lack->op)->kernels)
				g_ptr_array_add(lack->kernels, gt_kernel_text(kernel));
		}
		gt_each(char, kernel, lack->kernels) {
			g_ptr_array_add(registered->kernel_ops, g_strdup(lack->op));
			g_ptr_array_add(registered->kernels, g_strdup(kernel));
		}
	}
	return registered;
}

void gt_registered_free(struct gt_registered *registered)
{
	if (!registered)
		return;
	g_ptr_array_unref(registered->ops);
	g_ptr_array_unref(registered->kernel_ops);
	g_ptr_array_unref(registered->kernels);
	g_free(registered);
}
