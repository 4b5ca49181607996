#include "symbolcheck/causes/verdict.h"

#include "common/base/text.h"
#include "symbolcheck/causes/later.h"
#include "symbolcheck/causes/libraries.h"
#include "symbolcheck/causes/refusals.h"
#include "symbolcheck/causes/undefined.h"
#include "symbolcheck/loader/bind.h"

struct gt_verdict *gt_verdict_new(const char *path, const struct gt_rootfs *root, const char *place)
{
	struct gt_verdict *verdict = g_new0(struct gt_verdict, 1);
	verdict->path = g_strdup(path);
	verdict->place = (struct gt_location){ root, g_strdup(place) };
	verdict->unresolved = g_ptr_array_new_with_free_func(g_free);
	verdict->findings = gt_findings_new();
	verdict->brings_in = g_ptr_array_new_with_free_func((GDestroyNotify)gt_object_unref);
	return verdict;
}

void gt_verdict_free(struct gt_verdict *verdict)
{
	if (!verdict)
		return;
	g_free(verdict->path);
	g_free(verdict->place.path);
	g_ptr_array_unref(verdict->unresolved);
	g_ptr_array_unref(verdict->findings);
	gt_fingerprint_clear(&verdict->fingerprint);
	g_ptr_array_unref(verdict->brings_in);
	g_clear_pointer(&verdict->trial, g_ptr_array_unref);
	g_free(verdict);
}

struct gt_object *gt_plugin_open(struct gt_system *system, const struct gt_location *place,
				 GError **error)
{
	g_autoptr(gt_object) object = gt_system_open(system, place->root, place->path, true, error);
	if (object && (object->is_program || !object->is_dynamic)) {
		gt_fail(error, GT_ERROR_FORMAT, "%s is a program; a plugin is linked with -shared",
			place->path);
		return NULL;
	}
	if (object && object->flags_1 & DF_1_NOOPEN) {
		gt_fail(error, GT_ERROR_FORMAT,
			"%s was linked with -z nodlopen, so it cannot be a plugin", place->path);
		return NULL;
	}
	return g_steal_pointer(&object);
}

const struct gt_framework_files *gt_plugin_framework(struct gt_object *plugin)
{
	const struct gt_framework_files *framework = NULL;
	gt_each(char, name, plugin->needed)
		framework = framework ? framework : gt_framework_files_of_library(name);
	if (!framework && gt_object_exports(plugin, "RegisterCustomOps"))
		return &gt_onnxruntime_files;
	const GArray *references = gt_object_imports(plugin)->references;
	for (unsigned i = 0; !framework && i < references->len; i++) {
		const struct gt_reference *reference =
			&g_array_index(references, struct gt_reference, i);
		framework =
			reference->is_weak ? NULL : gt_framework_files_of_symbol(reference->name);
	}
	return framework;
}

static void settle(struct gt_verdict *verdict)
{
	gt_findings_sort(verdict->findings);
	verdict->loads = !gt_findings_have(verdict->findings, GT_SEVERITY_ERROR);
	gt_each(struct gt_finding, finding, verdict->findings)
		gt_text_replace(&finding->path, g_strdup(verdict->path));
}

void gt_verdict_add(struct gt_verdict *verdict, struct gt_finding *finding)
{
	gt_findings_add(verdict->findings, finding);
	settle(verdict);
}

static void explain_libraries(struct gt_verdict *verdict, struct gt_load *load)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
	gt_each(struct gt_obstacle, missing, load->missing_libraries) {
		if (!g_hash_table_add(told, (char *)missing->name))
			continue;
		struct gt_finding *finding = gt_explain_missing_library(load, missing);
		bool is_skew = g_str_equal(finding->id, "runtime-soname-skew");
		if (is_skew)
			gt_text_replace(
				&finding->advice,
				gt_runtime_rebuild_advice(verdict->runtime, &verdict->fingerprint));
		g_ptr_array_insert(verdict->findings, is_skew ? 0 : -1, finding);
	}
	gt_each(struct gt_obstacle, missing, load->missing_versions)
		if (g_hash_table_add(told, (char *)missing->name))
			gt_findings_add(verdict->findings,
					gt_explain_missing_version(load, missing));
}

static void explain_symbols(struct gt_verdict *verdict, const struct gt_load *load)
{
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
	gt_each(struct gt_obstacle, missing, load->missing_symbols)
		if (g_hash_table_add(listed, (char *)missing->name))
			g_ptr_array_add(verdict->unresolved, g_strdup(missing->name));
	g_autoptr(gt_classification) classes =
		gt_classify(verdict->runtime, load, &verdict->fingerprint, NULL);
	gt_explain_undefined(classes, verdict->findings);
}

static struct gt_finding *declared_skew(const struct gt_verdict *verdict)
{
	const struct gt_fingerprint *fingerprint = &verdict->fingerprint;
	const struct gt_finding *first = gt_at(verdict->findings, 0);
	if (!fingerprint->requirement || (first && GT_MATCHES(first->id, "runtime-*-skew")))
		return NULL;
	return gt_finding_printf(
		"runtime-version-skew", GT_SEVERITY_WARNING,
		gt_runtime_rebuild_advice(verdict->runtime, fingerprint),
		"Its package asks for %s, not %s. Even where the symbols are the same, the "
		"classes behind them may have changed.",
		fingerprint->requirement, verdict->runtime->name);
}

static void judge_load(struct gt_verdict *verdict, struct gt_load *load, bool is_named)
{
	gt_load_bind(load, false);
	explain_libraries(verdict, load);
	gt_findings_add(verdict->findings, gt_explain_refusal(load));
	explain_symbols(verdict, load);
	gt_findings_add(verdict->findings, gt_explain_static_tls(load));
	gt_findings_add(verdict->findings, gt_explain_cycle(load));
	// A library that the runtime has loaded already is no second copy of anything.
	if (gt_load_succeeds(load) && load->added->len)
		gt_check_later(verdict->runtime, load, is_named, verdict->findings);
	if (gt_plugin_framework(load->top->object))
		gt_findings_add(verdict->findings, declared_skew(verdict));
	gt_each(struct gt_loaded, loaded, load->added) {
		if (loaded != load->top)
			g_ptr_array_add(verdict->brings_in, gt_object_ref(loaded->object));
		gt_object_release_pages(loaded->object);
	}
}

void gt_verdict_judge(struct gt_verdict *verdict, const struct gt_runtime *runtime,
		      struct gt_object *plugin, bool is_named)
{
	verdict->runtime = runtime;
	struct gt_loaded *loaded =
		gt_loaded_new(gt_object_ref(plugin), verdict->place.root, verdict->place.path);
	gt_fingerprint_plugin(runtime->host, loaded, &verdict->fingerprint);
	if (gt_machine_matches(&plugin->machine, &runtime->process->machine)) {
		g_autoptr(gt_load) load = gt_process_try(runtime->process, loaded);
		judge_load(verdict, load, is_named);
	} else {
		g_ptr_array_add(verdict->findings,
				gt_explain_foreign(loaded, &runtime->process->machine));
		gt_loaded_free(loaded);
	}
	settle(verdict);
}
