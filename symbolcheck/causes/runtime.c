#include "symbolcheck/causes/runtime.h"

#include "common/base/finding.h"
#include "common/base/text.h"
#include "symbolcheck/causes/companions.h"
#include "symbolcheck/causes/installed.h"
#include "symbolcheck/loader/bind.h"

static void note_gaps(struct gt_simulated_runtime *runtime, const struct gt_load *load)
{
	gt_each(struct gt_obstacle, missing, load->missing_libraries) {
		g_autofree char *why = g_strdup_printf("%s needs %s, which was not found",
						       missing->needed_by->name, missing->name);
		gt_gap_add(
			runtime->gaps, "whether the runtime itself starts", why,
			"Install that library, or give the runtime's LD_LIBRARY_PATH with --env.");
	}
}

/*
 * Takes ownership of @p finding, which may be NULL. A wheel or a bare library may get what it lacks
 * from where it is installed or from the program that links it, so its failure is only a gap.
 */
static void note_failure(struct gt_simulated_runtime *runtime, const struct gt_load *load,
			 struct gt_finding *finding)
{
	if (finding && runtime->installation->program && !runtime->failure) {
		runtime->failure = finding;
		g_autofree char *cause = finding->summary;
		finding->summary =
			g_strdup_printf("%s itself does not load. %s", runtime->name, cause);
		return;
	}
	if (!runtime->installation->program)
		note_gaps(runtime, load);
	if (finding && !runtime->installation->program && !load->missing_libraries->len)
		gt_gap_add(runtime->gaps, "whether the runtime itself starts", finding->summary,
			   finding->advice);
	gt_finding_free(finding);
}

static struct gt_loaded_dso *open_file(struct gt_system *system, const struct gt_rootfs *root,
				       const char *path, GError **error)
{
	struct gt_dso *object = gt_system_open(system, root, path, true, error);
	return object ? gt_loaded_dso_new(object, root, path) : NULL;
}

static bool start(struct gt_simulated_runtime *runtime, struct gt_system *system, GError **error)
{
	const struct gt_installation *installation = runtime->installation;
	const struct gt_installation_library *library = gt_at(installation->libraries, 0);
	struct gt_loaded_dso *first =
		installation->program
			? open_file(system, installation->root, installation->program, error)
			: open_file(system, installation->package_root, library->path, error);
	if (!first)
		return false;
	runtime->process =
		gt_simulated_process_new(system, first->object->machine, installation->environment);
	runtime->process->assumes_python = installation->is_python && !installation->program;
	if (installation->is_python && installation->package &&
	    installation->package_root == installation->root) {
		runtime->process->site = g_path_get_dirname(installation->package);
		runtime->process->bundles = installation->framework->bundles;
	}
	if (!installation->program)
		g_clear_pointer(&first, gt_loaded_dso_free);
	runtime->packages = gt_packages_of(installation, &runtime->process->machine);
	struct gt_load *load = gt_simulated_process_start(runtime->process, first);
	note_failure(runtime, load, gt_installed_explain_start(runtime->packages, load));
	runtime->core = runtime->process->program;
	if (runtime->process->assumes_system)
		gt_gap_add(runtime->gaps, "the C and C++ libraries",
			   "this machine has none for that processor, so they were taken on trust",
			   "Give the target's root file system with --root.");
	return true;
}

struct gt_simulated_runtime *gt_simulated_runtime_new(struct gt_system *system,
						      struct gt_installation *installation,
						      GError **error)
{
	g_autoptr(gt_simulated_runtime) runtime = g_new0(struct gt_simulated_runtime, 1);
	runtime->installation = installation;
	runtime->name = gt_installation_name(installation);
	runtime->gaps = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free);
	if (!start(runtime, system, error))
		return NULL;
	gt_each(struct gt_installation_library, library, installation->libraries) {
		struct gt_load *load = gt_companions_start(runtime->process, runtime->packages,
							   installation, library, error);
		if (!load)
			return NULL;
		// A program links a bare library, so the limits of dlopen() do not apply to it.
		if (installation->is_python || !gt_load_succeeds(load))
			note_failure(runtime, load, gt_installed_explain(runtime->packages, load));
		runtime->core = load->top;
	}
	gt_each(struct gt_loaded_dso, loaded, runtime->process->objects)
		if (installation->framework &&
		    gt_dso_exports(loaded->object, installation->framework->singleton))
			runtime->core = loaded;
	gt_fingerprint_runtime(installation, runtime->core, &runtime->fingerprint);
	return g_steal_pointer(&runtime);
}

void gt_simulated_runtime_free(struct gt_simulated_runtime *runtime)
{
	if (!runtime)
		return;
	gt_fingerprint_clear(&runtime->fingerprint);
	gt_simulated_process_free(runtime->process);
	gt_installation_free(runtime->installation);
	g_ptr_array_unref(runtime->gaps);
	gt_packages_free(runtime->packages);
	gt_finding_free(runtime->failure);
	g_free(runtime->name);
	g_free(runtime);
}

bool gt_simulated_runtime_owns(const struct gt_simulated_runtime *runtime,
			       const struct gt_loaded_dso *loaded)
{
	const struct gt_installation *installation = runtime->installation;
	gt_each(struct gt_load, load, runtime->process->loads)
		if (load->top == loaded &&
		    (loaded != runtime->process->program || !installation->framework))
			return true;
	return loaded == runtime->core ||
	       (installation->framework &&
		gt_framework_files_of_library(loaded->name) == installation->framework);
}

char *gt_simulated_runtime_rebuild_advice(const struct gt_simulated_runtime *runtime,
					  const struct gt_fingerprint *plugin)
{
	const struct gt_framework_files *framework = runtime->installation->framework;
	if (plugin && plugin->requirement)
		return g_strdup_printf("Run `pip install '%s'`, which its package asks for, or "
				       "install the release of that package that is made for %s.",
				       plugin->requirement, runtime->name);
	bool is_python = framework && runtime->installation->is_python;
	return g_strdup_printf("Rebuild it against the headers and libraries of %s%s%s.",
			       runtime->name, is_python ? ": " : "",
			       is_python ? framework->rebuild : "");
}
