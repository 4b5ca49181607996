#include "ui/opcheck/registered.h"

#include "inspector/kernels/diff.h"
#include "inspector/kernels/dump.h"
#include "inspector/kernels/match.h"

json_t *gt_registered_json(const struct gt_plugin_result *result)
{
	if (!result->after || !result->loads)
		return NULL;
	g_autoptr(gt_registry) before = gt_registry_of_step(result->before, NULL);
	g_autoptr(gt_registry) after = gt_registry_of_step(result->after, NULL);
	if (!before || !after)
		return NULL;
	json_t *ops = json_array(), *kernels = json_array();
	g_autoptr(GPtrArray) added = gt_registry_lacks(before, after);
	gt_each(struct gt_lack, lack, added) {
		if (lack->is_whole_op) {
			json_array_append_new(ops, gt_json_text(lack->op));
			gt_each(struct gt_kernel, kernel, gt_registry_op(after, lack->op)->kernels)
				g_ptr_array_add(lack->kernels, gt_kernel_text(kernel));
		}
		gt_each(char, kernel, lack->kernels)
			json_array_append_new(kernels,
					      json_pack("{so so}", "op", gt_json_text(lack->op),
							"kernel", gt_json_text(kernel)));
	}
	return json_pack("{so so}", "ops", ops, "kernels", kernels);
}
