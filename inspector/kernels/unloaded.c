#include "inspector/kernels/unloaded.h"

#include "common/base/text.h"

static bool was_saved_with(const struct gt_registry *registry, const char *plugin)
{
	const json_t *names = json_object_get(registry->document, "plugins");
	for (size_t i = 0; i < json_array_size(names); i++)
		if (g_strcmp0(json_string_value(json_array_get(names, i)),
			      gt_text_basename(plugin)) == 0)
			return true;
	return false;
}

void gt_kernel_report_note_unloaded_plugin(struct gt_kernel_report *report,
					   const struct gt_registry *registry, const char *plugin)
{
	if (was_saved_with(registry, plugin))
		return;
	g_autofree char *what = g_strdup_printf("what %s registers", plugin);
	gt_each(struct gt_finding, finding, report->findings)
		if (GT_MATCHES(finding->id, "op-not-registered", "kernel-missing*")) {
			finding->severity = MAX(finding->severity, GT_SEVERITY_WARNING);
			gt_kernel_report_add_gap(
				report, what, "the registry was saved without it",
				"save it again, with `graphtop registry --plugin`");
		}
	gt_kernel_report_sort(report);
}
