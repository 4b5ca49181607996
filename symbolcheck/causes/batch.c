#include "symbolcheck/causes/batch.h"

#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/loader/identify.h"

struct gt_batch *gt_batch_new(struct gt_rootfs *root, const char *against, char **settings)
{
	struct gt_batch batch = {
		root,
		against,
		settings,
		false,
		gt_system_new(root),
		g_ptr_array_new_with_free_func((GDestroyNotify)gt_simulated_runtime_free),
		g_ptr_array_new_with_free_func((GDestroyNotify)gt_rootfs_free),
		g_ptr_array_new_with_free_func((GDestroyNotify)gt_plugin_result_free),
		g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free),
	};
	return g_memdup2(&batch, sizeof batch);
}

void gt_batch_free(struct gt_batch *batch)
{
	if (!batch)
		return;
	g_ptr_array_unref(batch->results);
	g_ptr_array_unref(batch->runtimes);
	gt_system_free(batch->system);
	g_ptr_array_unref(batch->wheels);
	g_ptr_array_unref(batch->gaps);
	g_free(batch);
}

const struct gt_simulated_runtime *
gt_batch_runtime(struct gt_batch *batch, const struct gt_framework_files *wanted, GError **error)
{
	// Only a Python can hold several frameworks.
	gt_each(struct gt_simulated_runtime, known, batch->runtimes)
		if (!wanted || known->installation->framework == wanted ||
		    !known->installation->is_python || !known->installation->program)
			return known;
	struct gt_installation *installation =
		gt_installation_find(batch->root, batch->against, batch->settings, wanted, error);
	struct gt_simulated_runtime *runtime =
		installation ? gt_simulated_runtime_new(batch->system, installation, error) : NULL;
	if (!runtime)
		return NULL;
	g_ptr_array_add(batch->runtimes, runtime);
	gt_each(struct gt_gap, gap, runtime->gaps)
		gt_gap_add(batch->gaps, gap->what, gap->why, gap->remedy);
	return runtime;
}

static bool add_file(struct gt_batch *batch, const char *shown, const struct gt_rootfs *root,
		     const char *path, GError **error)
{
	g_autoptr(gt_plugin_result) result = gt_plugin_result_new(shown, root, path);
	g_autoptr(gt_dso) plugin = gt_plugin_open(batch->system, &result->place, error);
	const struct gt_simulated_runtime *runtime =
		plugin ? gt_batch_runtime(batch, gt_plugin_framework(plugin), error) : NULL;
	if (!runtime)
		return false;
	gt_plugin_result_predict(result, runtime, plugin, true);
	g_ptr_array_add(batch->results, g_steal_pointer(&result));
	return true;
}

/*
 * A package's private library may rely on the search path or symbols of the library that needs it.
 * It is then no error that it fails to load alone.
 */
static void accept_as_dependency(const struct gt_batch *batch, struct gt_plugin_result *result)
{
	g_autoptr(gt_dso) object = gt_plugin_open(batch->system, &result->place, NULL);
	gt_each(struct gt_plugin_result, user, batch->results) {
		if (result->loads || !user->loads || !gt_contains(user->dependencies, object))
			continue;
		g_ptr_array_set_size(result->findings, 0);
		g_ptr_array_set_size(result->unresolved, 0);
		result->is_dependency = true;
		gt_plugin_result_add(
			result,
			gt_finding_printf(
				"loads-as-dependency", GT_SEVERITY_NOTE,
				g_strdup(
					"Name this file itself to see why it does not load alone."),
				"It loads only as a dependency, as it does with %s.", user->path));
	}
}

/* Beside libraries that load, a back end for software that is not installed is no error. */
static void accept_as_optional(const struct gt_batch *batch, unsigned first)
{
	bool any_loads = false;
	for (unsigned i = first; i < batch->results->len; i++)
		any_loads |= ((struct gt_plugin_result *)batch->results->pdata[i])->loads;
	for (unsigned i = first; any_loads && i < batch->results->len; i++) {
		struct gt_plugin_result *result = batch->results->pdata[i];
		if (result->loads || !result->is_optional)
			continue;
		gt_each(struct gt_finding, finding, result->findings)
			finding->severity = GT_SEVERITY_NOTE;
		gt_finding_add_evidence(result->findings->pdata[0],
					"Its package loads it only on demand.");
		g_ptr_array_set_size(result->findings, 1);
	}
}

static GPtrArray *libraries_under(const struct gt_rootfs *root, const char *top, GPtrArray *gaps)
{
	GPtrArray *paths = gt_rootfs_walk(root, top, gaps);
	for (unsigned i = paths->len; i-- > 0;) {
		const char *name = gt_text_basename(paths->pdata[i]);
		g_autofree char *place = GT_MATCHES(name, "*.so", "*.so.*[0-9]")
						 ? gt_rootfs_locate(root, paths->pdata[i])
						 : NULL;
		if (!place || gt_identify_is_linker_script(place))
			g_ptr_array_remove_index(paths, i);
	}
	return paths;
}

/* A file that shows no sign of a framework is checked against the first that another file shows. */
static bool add_all(struct gt_batch *batch, const char *shown, const struct gt_rootfs *root,
		    const char *top, GError **error)
{
	g_autoptr(GPtrArray) paths = libraries_under(root, top, batch->gaps);
	if (!paths->len)
		return gt_fail(error, GT_ERROR_FORMAT, "%s holds no Linux libraries (.so files)",
			       shown);
	const struct gt_framework_files *framework = NULL;
	gt_each(char, path, paths) {
		g_autoptr(gt_dso) plugin =
			framework ? NULL
				  : gt_plugin_open(batch->system,
						   &(struct gt_rootfs_path){ root, path }, NULL);
		framework = plugin ? gt_plugin_framework(plugin) : framework;
	}
	const struct gt_simulated_runtime *usual = gt_batch_runtime(batch, framework, error);
	if (!usual)
		return false;

	unsigned first = batch->results->len;
	g_autofree char *real = gt_rootfs_resolve(root, top);
	gt_each(char, path, paths) {
		g_autofree char *name = g_build_filename(shown, path + strlen(real), NULL);
		struct gt_plugin_result *result = gt_plugin_result_new(name, root, path);
		g_autoptr(GError) problem = NULL;
		g_autoptr(gt_dso) plugin = gt_plugin_open(batch->system, &result->place, &problem);
		const struct gt_framework_files *own = plugin ? gt_plugin_framework(plugin) : NULL;
		const struct gt_simulated_runtime *runtime =
			own ? gt_batch_runtime(batch, own, NULL) : NULL;
		if (plugin)
			gt_plugin_result_predict(result, runtime ? runtime : usual, plugin, false);
		else
			gt_plugin_result_add(
				result,
				gt_finding_printf(
					"library-unusable", GT_SEVERITY_ERROR,
					g_strdup("Replace it with a good build, or remove it."),
					"%s.", problem->message));
		g_ptr_array_add(batch->results, result);
	}
	for (unsigned i = first; i < batch->results->len; i++)
		accept_as_dependency(batch, batch->results->pdata[i]);
	accept_as_optional(batch, first);
	return true;
}

static bool add_operand(struct gt_batch *batch, const char *operand, GError **error)
{
	bool is_inside =
		batch->stays_in_root ||
		(*operand == '/' && gt_rootfs_test(batch->root, operand, G_FILE_TEST_EXISTS));
	const struct gt_rootfs *root = is_inside ? batch->root : gt_rootfs_local();
	g_autofree char *here = g_get_current_dir();
	g_autofree char *path = g_build_filename(*operand == '/' ? "/" : here, operand, NULL);
	if (gt_rootfs_test(root, path, G_FILE_TEST_IS_DIR))
		return add_all(batch, operand, root, path, error);
	if (!g_str_has_suffix(operand, ".whl"))
		return add_file(batch, operand, root, path, error);

	static const char *const needed[] = { "*.so", "*.so.*", "*.py", "*-info/METADATA", NULL };
	g_autofree char *archive = gt_rootfs_locate(root, path);
	struct gt_rootfs *wheel =
		gt_rootfs_open_part(is_inside && archive ? archive : operand, needed, error);
	if (wheel)
		g_ptr_array_add(batch->wheels, wheel);
	return wheel && add_all(batch, operand, wheel, "/", error);
}

bool gt_batch_settle(struct gt_batch *batch, GError **error)
{
	gt_each(struct gt_gap, gap, batch->system->gaps)
		gt_gap_add(batch->gaps, gap->what, gap->why, gap->remedy);
	if (!batch->system->starved)
		return true;
	g_clear_error(error);
	g_propagate_error(error, g_error_copy(batch->system->starved));
	return false;
}

bool gt_batch_add(struct gt_batch *batch, const char *operand, GError **error)
{
	unsigned before = batch->results->len;
	bool is_added = add_operand(batch, operand, error);
	if (gt_batch_settle(batch, error))
		return is_added;
	g_ptr_array_set_size(batch->results, (int)before);
	return false;
}

GPtrArray *gt_batch_findings(const struct gt_batch *batch)
{
	GPtrArray *findings = g_ptr_array_new();
	gt_each(struct gt_plugin_result, result, batch->results)
		g_ptr_array_extend(findings, result->findings, NULL, NULL);
	gt_findings_sort(findings);
	return findings;
}
