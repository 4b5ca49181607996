#include "inspector/kernels/formats/runtime.h"

#include "common/installed/python.h"
#include "inspector/kernels/formats/cache.h"
#include "inspector/kernels/tensorflow/dump.h"

/* Of several that are installed, the first is taken. */
static const struct gt_runtime_package packages[] = {
	{ GT_FAMILY_TENSORFLOW, "tensorflow", "tensorflow", "TensorFlow" },
	{ GT_FAMILY_LITERT, "ai-edge-litert", "ai_edge_litert", "LiteRT" },
	{ GT_FAMILY_LITERT, "tflite-runtime", "tflite_runtime", "tflite-runtime" },
	{ GT_FAMILY_LITERT, "tf.lite", "tensorflow", "tf.lite of TensorFlow" },
	{ GT_FAMILY_ONNX, "onnxruntime", "onnxruntime", "ONNX Runtime" },
};

static bool is_named(const struct gt_runtime_package *package, const char *framework)
{
	return g_str_equal(framework, package->choice) ||
	       g_str_equal(framework, gt_family_names[package->family].package);
}

bool gt_framework_choice_parse(const char *framework, enum gt_model_family *family)
{
	for (size_t i = 0; i < G_N_ELEMENTS(packages); i++)
		if (is_named(&packages[i], framework)) {
			*family = packages[i].family;
			return true;
		}
	return false;
}

static const struct gt_runtime_package *find_package(const struct gt_installation *installation,
						     const char *framework)
{
	if (!installation->is_python || !installation->program)
		return NULL;
	g_autoptr(GPtrArray) sites = gt_python_env_sites(installation->root, installation->program,
							 installation->environment);
	for (size_t i = 0; i < G_N_ELEMENTS(packages); i++)
		gt_each(char, site, sites) {
			g_autofree char *path =
				g_build_filename(site, packages[i].module, "__init__.py", NULL);
			if ((!framework || is_named(&packages[i], framework)) &&
			    gt_rootfs_test(installation->root, path, G_FILE_TEST_EXISTS))
				return &packages[i];
		}
	return NULL;
}

static void announce(const struct gt_installation *installation,
		     const struct gt_runtime_package *package,
		     const struct gt_registry_request *request)
{
	g_autofree char *name =
		package ? g_strdup(package->name) : gt_installation_name(installation);
	g_autofree char *text = g_strdup_printf("Starting %s to read its kernels", name);
	if (request->on_step)
		request->on_step(text);
}

/* @p package is NULL for TensorFlow. */
static struct gt_registry *read_registry(struct gt_installation *installation,
					 const struct gt_runtime_package *package,
					 const struct gt_registry_request *request, GError **error)
{
	g_autoptr(gt_cache_entry) entry = gt_cache_entry_new(installation, package, request);
	struct gt_registry *registry = entry ? gt_cache_entry_load(entry) : NULL;
	if (registry)
		return registry;
	announce(installation, package, request);
	struct gt_trial_options trial = request->trial;
	if (entry) {
		gt_cache_entry_watch(entry);
		trial.after_import = gt_agent_script("used_files.py");
	}
	registry = package ? gt_registry_ask(installation, package, request, error)
			   : gt_registry_dump(installation, &trial, error);
	if (entry && registry)
		gt_cache_entry_store(entry, registry);
	return registry;
}

static struct gt_registry *dump_tensorflow(const struct gt_registry_request *request,
					   GError **error)
{
	g_autoptr(gt_installation) installation = gt_installation_find(
		request->root, request->against, request->settings, &gt_tensorflow_files, error);
	return installation ? read_registry(installation, NULL, request, error) : NULL;
}

/* A site-packages directory, or a package in one, stands for its Python. */
static struct gt_installation *find_installation(const struct gt_registry_request *request,
						 GError **error)
{
	g_autofree char *path = g_canonicalize_filename(request->against ? request->against : "/",
							request->root->image ? "/" : NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	g_autofree char *python = gt_python_env_of_site(request->root, path);
	if (!python)
		python = gt_python_env_of_site(request->root, parent);
	return gt_installation_find(request->root, python ? python : request->against,
				    request->settings, NULL, error);
}

struct gt_registry *gt_registry_request_run(const struct gt_registry_request *request,
					    GError **error)
{
	const struct gt_model_file *model = request->models ? gt_at(request->models, 0) : NULL;
	const char *framework = request->framework || !model
					? request->framework
					: gt_family_names[model->family].package;
	enum gt_model_family family = GT_FAMILY_TENSORFLOW;
	if (framework && gt_framework_choice_parse(framework, &family) &&
	    family == GT_FAMILY_TENSORFLOW)
		return dump_tensorflow(request, error);
	g_autoptr(gt_installation) installation =
		find_installation(request, framework ? error : NULL);
	const struct gt_runtime_package *package =
		installation ? find_package(installation, framework) : NULL;
	if (package && package->family != GT_FAMILY_TENSORFLOW)
		return read_registry(installation, package, request, error);
	bool is_other_library = installation && !installation->is_python &&
				installation->framework == &gt_onnxruntime_files;
	if (!framework && !is_other_library)
		return dump_tensorflow(request, error);
	const char *name = gt_family_names[framework ? family : GT_FAMILY_ONNX].runtime;
	if (installation && installation->is_python && installation->program)
		gt_fail(error, GT_ERROR_FORMAT, "%s has no %s%s", installation->program,
			request->framework ? request->framework : name,
			request->against ? "" : "; name the runtime with --against");
	else if (installation)
		gt_fail(error, GT_ERROR_FORMAT,
			"%s is no Python, and %s tells its kernels only to Python; name one that "
			"has the same version installed",
			installation->given, name);
	return NULL;
}
