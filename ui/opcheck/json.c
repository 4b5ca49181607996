#include "preflight/registered.h"
#include "ui/opcheck/view.h"

static json_t *fingerprint_json(const struct gt_fingerprint *fingerprint)
{
	json_t *traits = json_object();
	for (enum gt_trait trait = 0; trait < GT_TRAITS; trait++)
		if (fingerprint->values[trait])
			gt_json_put(traits, gt_trait_names[trait].key,
				    json_pack("{so so}", "value",
					      gt_json_text(fingerprint->values[trait]), "evidence",
					      gt_json_text(fingerprint->evidence[trait])));
	return traits;
}

static json_t *runtime_json(const struct gt_simulated_runtime *runtime)
{
	if (!runtime)
		return NULL;
	return json_pack("{so so* so* so}", "name", gt_json_text(runtime->name), "program",
			 gt_json_text(runtime->installation->program), "library",
			 gt_json_text(runtime->core ? runtime->core->place.path : NULL),
			 "fingerprint", fingerprint_json(&runtime->fingerprint));
}

static json_t *registered_json(const struct gt_plugin_result *result)
{
	g_autoptr(gt_registered) registered = gt_registered_new(result);
	if (!registered)
		return NULL;
	json_t *kernels = json_array();
	for (unsigned i = 0; i < registered->kernels->len; i++)
		json_array_append_new(
			kernels,
			json_pack("{so so}", "op", gt_json_text(registered->kernel_ops->pdata[i]),
				  "kernel", gt_json_text(registered->kernels->pdata[i])));
	return json_pack("{so so}", "ops", gt_report_texts_json(registered->ops), "kernels",
			 kernels);
}

static json_t *findings_json(const GPtrArray *findings)
{
	json_t *array = json_array();
	gt_each(struct gt_finding, finding, findings)
		json_array_append_new(array, gt_report_finding_json(finding));
	return array;
}

static json_t *result_json(const struct gt_plugin_result *result)
{
	return json_pack("{so sb sb so so so so* so*}", "path", gt_json_text(result->path), "loads",
			 result->loads, "tried", result->after != NULL, "unresolved",
			 gt_report_texts_json(result->unresolved), "findings",
			 findings_json(result->findings), "fingerprint",
			 fingerprint_json(&result->fingerprint), "runtime",
			 runtime_json(result->runtime), "registered", registered_json(result));
}

json_t *gt_view_batch_json(const struct gt_batch *batch, const GPtrArray *findings)
{
	json_t *report = gt_report_json("opcheck", findings, batch->gaps), *plugins = json_array();
	gt_each(struct gt_plugin_result, result, batch->results)
		json_array_append_new(plugins, result_json(result));
	gt_json_put(report, "plugins", plugins);
	return report;
}

json_t *gt_view_explanation_json(const struct gt_explanation *explanation, const GPtrArray *gaps)
{
	json_t *report = gt_report_json("opcheck-explain", explanation->findings, gaps);
	gt_json_put(report, "symbol", gt_json_text(explanation->symbol));
	gt_json_put(report, "demangled", gt_json_text(explanation->readable));
	gt_json_put(report, "runtime", runtime_json(explanation->runtime));
	gt_json_put(
		report, "plugins",
		json_pack("[o*]", explanation->result ? result_json(explanation->result) : NULL));
	return report;
}

json_t *gt_view_modules_json(const struct gt_imports_report *report)
{
	json_t *modules = json_array();
	gt_each(struct gt_import_result, result, report->results) {
		const struct gt_package *package = result->package;
		json_array_append_new(
			modules,
			json_pack("{so sb sb so* so* so so so}", "name", gt_json_text(result->name),
				  "loads", result->loads, "tried", result->was_tried, "package",
				  gt_json_text(package ? package->name : NULL), "version",
				  gt_json_text(package ? package->version : NULL), "missing",
				  gt_report_texts_json(result->missing), "failing_files",
				  gt_report_texts_json(result->failing_files), "findings",
				  findings_json(result->findings)));
	}
	return modules;
}

json_t *gt_view_imports_json(const struct gt_imports_report *report, const GPtrArray *findings)
{
	json_t *json = gt_report_json("opcheck-imports", findings, report->batch->gaps);
	gt_json_put(json, "python", gt_json_text(report->installation->program));
	gt_json_put(json, "modules", gt_view_modules_json(report));
	return json;
}
