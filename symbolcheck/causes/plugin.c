#include "symbolcheck/causes/plugin.h"

#include "common/base/text.h"
#include "symbolcheck/causes/absent.h"
#include "symbolcheck/causes/companions.h"
#include "symbolcheck/causes/hazards.h"
#include "symbolcheck/causes/libraries.h"
#include "symbolcheck/causes/numpy.h"
#include "symbolcheck/causes/refusals.h"
#include "symbolcheck/causes/undefined.h"
#include "symbolcheck/loader/bind.h"

struct gt_plugin_result *gt_plugin_result_new(const char *path, const struct gt_rootfs *root,
					      const char *place)
{
	struct gt_plugin_result *result = g_new0(struct gt_plugin_result, 1);
	result->path = g_strdup(path);
	result->place = (struct gt_rootfs_path){ root, g_strdup(place) };
	result->unresolved = g_ptr_array_new_with_free_func(g_free);
	result->findings = gt_findings_new();
	result->dependencies = g_ptr_array_new_with_free_func((GDestroyNotify)gt_dso_unref);
	return result;
}

void gt_plugin_result_free(struct gt_plugin_result *result)
{
	if (!result)
		return;
	g_free(result->path);
	g_free(result->place.path);
	g_ptr_array_unref(result->unresolved);
	g_ptr_array_unref(result->findings);
	gt_fingerprint_clear(&result->fingerprint);
	g_ptr_array_unref(result->dependencies);
	g_clear_pointer(&result->trial, g_ptr_array_unref);
	g_free(result);
}

struct gt_dso *gt_plugin_open(struct gt_system *system, const struct gt_rootfs_path *place,
			      GError **error)
{
	g_autoptr(gt_dso) object = gt_system_open(system, place->root, place->path, true, error);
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

const struct gt_framework_files *gt_plugin_framework(struct gt_dso *plugin)
{
	const struct gt_framework_files *framework =
		plugin->soname ? gt_framework_files_of_library(plugin->soname) : NULL;
	gt_each(char, name, plugin->needed)
		framework = framework ? framework : gt_framework_files_of_library(name);
	if (!framework && (gt_dso_exports(plugin, "RegisterCustomOps") ||
			   gt_dso_uses(plugin, "Provider_GetHost")))
		return &gt_onnxruntime_files;
	const GArray *references = gt_dso_undefined(plugin);
	for (unsigned i = 0; !framework && i < references->len; i++) {
		const struct gt_reference *reference =
			&g_array_index(references, struct gt_reference, i);
		framework =
			reference->is_weak ? NULL : gt_framework_files_of_symbol(reference->name);
	}
	return framework;
}

static void update_outcome(struct gt_plugin_result *result)
{
	gt_findings_sort(result->findings);
	result->loads = !gt_findings_have(result->findings, GT_SEVERITY_ERROR);
	gt_each(struct gt_finding, finding, result->findings)
		gt_text_replace(&finding->path, g_strdup(result->path));
}

void gt_plugin_result_add(struct gt_plugin_result *result, struct gt_finding *finding)
{
	gt_findings_add(result->findings, finding);
	update_outcome(result);
}

static void explain_libraries(struct gt_plugin_result *result, struct gt_load *load)
{
	g_autoptr(GHashTable) reported = g_hash_table_new(g_str_hash, g_str_equal);
	gt_each(struct gt_obstacle, missing, load->missing_libraries) {
		if (!g_hash_table_add(reported, (char *)missing->name))
			continue;
		struct gt_finding *finding = gt_load_explain_missing_library(load, missing);
		bool is_skew = g_str_equal(finding->id, "runtime-soname-skew");
		if (is_skew)
			gt_text_replace(&finding->advice,
					gt_simulated_runtime_rebuild_advice(result->runtime,
									    &result->fingerprint));
		g_ptr_array_insert(result->findings, is_skew ? 0 : -1, finding);
	}
	gt_each(struct gt_obstacle, missing, load->missing_versions)
		if (g_hash_table_add(reported, (char *)missing->name))
			gt_findings_add(result->findings,
					gt_load_explain_missing_version(load, missing));
}

static void explain_symbols(struct gt_plugin_result *result, const struct gt_load *load)
{
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
	gt_each(struct gt_obstacle, missing, load->missing_symbols)
		if (g_hash_table_add(listed, (char *)missing->name))
			g_ptr_array_add(result->unresolved, g_strdup(missing->name));
	g_autoptr(gt_classification) classes =
		gt_classify(result->runtime, load, &result->fingerprint, NULL);
	gt_classification_explain(classes, result->findings);
}

static struct gt_finding *declared_skew(const struct gt_plugin_result *result)
{
	const struct gt_fingerprint *fingerprint = &result->fingerprint;
	const struct gt_finding *first = gt_at(result->findings, 0);
	if (!fingerprint->requirement || (first && GT_MATCHES(first->id, "runtime-*-skew")))
		return NULL;
	return gt_finding_printf(
		"runtime-version-skew", GT_SEVERITY_WARNING,
		gt_simulated_runtime_rebuild_advice(result->runtime, fingerprint),
		"Its package asks for %s, not %s. Even where the symbols are the same, the "
		"classes behind them may have changed.",
		fingerprint->requirement, result->runtime->name);
}

static void check_load(struct gt_plugin_result *result, struct gt_load *load, bool is_named)
{
	explain_libraries(result, load);
	gt_findings_add(result->findings, gt_load_explain_refusal(load));
	explain_symbols(result, load);
	gt_findings_add(result->findings, gt_load_explain_static_tls(load));
	gt_findings_add(result->findings, gt_load_explain_cycle(load));
	// A library that the runtime has loaded already is no second copy of anything.
	if (gt_load_succeeds(load) && load->added->len)
		gt_hazards_find(result->runtime, load, is_named, result->findings);
	if (gt_load_succeeds(load))
		gt_findings_add(result->findings,
				gt_load_explain_numpy_1(result->runtime->packages, load, false));
	if (gt_plugin_framework(load->top->object))
		gt_findings_add(result->findings, declared_skew(result));
	gt_each(struct gt_loaded_dso, loaded, load->added) {
		if (loaded != load->top)
			g_ptr_array_add(result->dependencies, gt_dso_ref(loaded->object));
		gt_dso_release_pages(loaded->object);
	}
}

/* Its package loads it only in a function, and it lacks only software that is not installed. */
static bool is_optional(const struct gt_plugin_result *result, const struct gt_load *load)
{
	g_autofree char *directory =
		gt_absent_is_external(load)
			? gt_package_tree_around(result->place.root, result->place.path)
			: NULL;
	struct gt_package_tree *tree = directory ? gt_packages_tree(result->runtime->packages,
								    result->place.root, directory)
						 : NULL;
	return tree && gt_package_tree_need_of(tree, load->top->name) == GT_NEED_LATER &&
	       gt_package_tree_need_of(tree, gt_text_basename(result->place.path)) >= GT_NEED_LATER;
}

static void open_in_runtime(struct gt_plugin_result *result, const struct gt_loaded_dso *file,
			    bool is_named)
{
	struct gt_simulated_process *process = result->runtime->process;
	unsigned loads = process->loads->len;
	struct gt_load *load = gt_companions_open(process, result->runtime->packages, file, NULL);
	check_load(result, load, is_named && !gt_framework_files_of_library(file->name));
	result->is_optional = is_optional(result, load);
	const struct gt_load *first = gt_at(process->loads, loads);
	result->is_dependency = first && gt_load_succeeds(load);
	if (result->is_dependency)
		gt_findings_add(
			result->findings,
			gt_finding_printf("loads-as-dependency", GT_SEVERITY_NOTE,
					  g_strdup("Load it through its package."),
					  "It loads only after %s, which its package loads first.",
					  first->top->name));
	gt_load_free(load);
	gt_simulated_process_rewind(process, loads);
}

void gt_plugin_result_predict(struct gt_plugin_result *result,
			      const struct gt_simulated_runtime *runtime, struct gt_dso *plugin,
			      bool is_named)
{
	result->runtime = runtime;
	struct gt_loaded_dso *loaded =
		gt_loaded_dso_new(gt_dso_ref(plugin), result->place.root, result->place.path);
	gt_fingerprint_plugin(runtime->installation, loaded, &result->fingerprint);
	if (gt_machine_matches(&plugin->machine, &runtime->process->machine))
		open_in_runtime(result, loaded, is_named);
	else
		g_ptr_array_add(result->findings,
				gt_loaded_dso_explain_foreign(loaded, &runtime->process->machine));
	gt_loaded_dso_free(loaded);
	if (runtime->failure)
		g_ptr_array_insert(result->findings, 0, gt_finding_copy(runtime->failure));
	result->is_optional &= !runtime->failure;
	update_outcome(result);
}
