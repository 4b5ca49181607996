#include "symbolcheck/causes/runtime.h"

#include "common/base/finding.h"
#include "common/base/text.h"
#include "symbolcheck/causes/refusals.h"

static void note_gaps(struct gt_runtime *runtime, const struct gt_load *load)
{
	gt_each(struct gt_obstacle, missing, load->missing_libraries) {
		g_autofree char *why = g_strdup_printf("%s needs %s, which was not found",
						       missing->needed_by->name, missing->name);
		gt_gap_add(
			runtime->gaps, "whether the runtime itself starts", why,
			"Install that library, or give the runtime's LD_LIBRARY_PATH with --env.");
	}
}

static void note_refusal(struct gt_runtime *runtime, const struct gt_load *load)
{
	struct gt_finding *finding = gt_explain_refusal(load);
	if (finding)
		gt_gap_add(runtime->gaps, "whether the runtime itself starts", finding->summary,
			   finding->advice);
	gt_finding_free(finding);
}

static struct gt_loaded *open_file(struct gt_system *system, const struct gt_rootfs *root,
				   const char *path, GError **error)
{
	struct gt_object *object = gt_system_open(system, root, path, true, error);
	return object ? gt_loaded_new(object, root, path) : NULL;
}

static bool start(struct gt_runtime *runtime, struct gt_system *system, GError **error)
{
	const struct gt_installation *host = runtime->host;
	const struct gt_installation_library *library = gt_at(host->libraries, 0);
	struct gt_loaded *first =
		host->program ? open_file(system, host->root, host->program, error)
			      : open_file(system, host->package_root, library->path, error);
	if (!first)
		return false;
	runtime->process = gt_process_model_new(system, first->object->machine, host->environment);
	runtime->process->assumes_python = host->is_python && !host->program;
	if (host->is_python && host->package && host->package_root == host->root) {
		runtime->process->site = g_path_get_dirname(host->package);
		runtime->process->bundles = host->framework->bundles;
	}
	if (!host->program)
		g_clear_pointer(&first, gt_loaded_free);
	note_gaps(runtime, gt_process_start(runtime->process, first));
	runtime->core = runtime->process->program;
	if (runtime->process->assumes_system)
		gt_gap_add(runtime->gaps, "the C and C++ libraries",
			   "this machine has none for that processor, so they were taken on trust",
			   "Give the target's root file system with --root.");
	return true;
}

struct gt_runtime *gt_runtime_new(struct gt_system *system, struct gt_installation *host,
				  GError **error)
{
	g_autoptr(gt_runtime) runtime = g_new0(struct gt_runtime, 1);
	runtime->host = host;
	runtime->name = gt_installation_name(host);
	runtime->gaps = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free);
	if (!start(runtime, system, error))
		return NULL;
	gt_each(struct gt_installation_library, library, host->libraries) {
		struct gt_loaded *loaded =
			open_file(system, host->package_root, library->path, error);
		if (!loaded)
			return NULL;
		struct gt_load *load = gt_process_try(runtime->process, loaded);
		note_gaps(runtime, load);
		if (host->is_python)
			note_refusal(runtime, load);
		gt_process_keep(load, library->is_global);
		runtime->core = load->top;
	}
	gt_each(struct gt_loaded, loaded, runtime->process->objects)
		if (host->framework &&
		    gt_object_exports(loaded->object, host->framework->singleton))
			runtime->core = loaded;
	gt_fingerprint_runtime(host, runtime->core, &runtime->fingerprint);
	return g_steal_pointer(&runtime);
}

void gt_runtime_free(struct gt_runtime *runtime)
{
	if (!runtime)
		return;
	gt_fingerprint_clear(&runtime->fingerprint);
	gt_process_model_free(runtime->process);
	gt_installation_free(runtime->host);
	g_ptr_array_unref(runtime->gaps);
	g_free(runtime->name);
	g_free(runtime);
}

bool gt_runtime_owns(const struct gt_runtime *runtime, const struct gt_loaded *loaded)
{
	const struct gt_installation *host = runtime->host;
	gt_each(struct gt_load, load, runtime->process->loads)
		if (load->top == loaded &&
		    (loaded != runtime->process->program || !host->framework))
			return true;
	return loaded == runtime->core ||
	       (host->framework && gt_framework_files_of_library(loaded->name) == host->framework);
}

char *gt_runtime_rebuild_advice(const struct gt_runtime *runtime,
				const struct gt_fingerprint *plugin)
{
	const struct gt_framework_files *framework = runtime->host->framework;
	if (plugin && plugin->requirement)
		return g_strdup_printf("Run `pip install '%s'`, which its package asks for, or "
				       "install the release of that package that is made for %s.",
				       plugin->requirement, runtime->name);
	bool is_python = framework && runtime->host->is_python;
	return g_strdup_printf("Rebuild it against the headers and libraries of %s%s%s.",
			       runtime->name, is_python ? ": " : "",
			       is_python ? framework->rebuild : "");
}
