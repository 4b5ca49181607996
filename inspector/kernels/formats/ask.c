#include "inspector/kernels/formats/ask.h"

#include <string.h>

#include "common/base/scratch.h"
#include "common/base/text.h"
#include "common/rootfs/emulator.h"
#include "inspector/kernels/litert/names.h"
#include "inspector/kernels/onnx/check.h"
#include "inspector/kernels/onnx/checker.h"

enum {
	LINES_QUOTED = 1,
	LONGEST_MESSAGE = 1000,
};

/* The scripts are built in, so that one static file is all that a board needs. */
static const struct {
	const char *name, *text;
} scripts[] = {
#include "agent_scripts.inc"
};

const char *gt_agent_script(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
		if (g_str_equal(scripts[i].name, name))
			return scripts[i].text;
	return NULL;
}

static bool put_file(const struct gt_scratch *scratch, const char *name, const char *text,
		     GError **error)
{
	g_autofree char *path = g_build_filename(scratch->path, name, NULL);
	return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static char *get_file(const struct gt_scratch *scratch, const char *name)
{
	g_autofree char *path = g_build_filename(scratch->path, name, NULL);
	return gt_rootfs_read(gt_rootfs_local(), path, NULL);
}

static json_t *wanted_json(const GPtrArray *models)
{
	json_t *list = json_array();
	gt_each(struct gt_model_file, model, models) {
		g_autoptr(GHashTable) ops = gt_model_file_wanted_ops(model);
		g_autofree const char **names =
			(const char **)g_hash_table_get_keys_as_array(ops, NULL);
		for (const char **name = names; *name; name++)
			json_array_append_new(list, gt_json_text(*name));
	}
	return list;
}

static char *request_text(const struct gt_runtime_package *package,
			  const struct gt_registry_request *request)
{
	json_t *plugins = json_array(), *devices = json_array(), *types = json_array();
	// A bare name, such as libedgetpu.so.1, is for the dynamic loader to find.
	for (const char *const *plugin = request->trial.plugins; plugin && *plugin; plugin++) {
		bool is_path = strchr(*plugin, '/') || g_file_test(*plugin, G_FILE_TEST_EXISTS);
		g_autofree char *path =
			is_path ? g_canonicalize_filename(*plugin, NULL) : g_strdup(*plugin);
		json_array_append_new(plugins, gt_json_text(path));
	}
	g_autoptr(GPtrArray) providers = gt_onnx_providers(request->device);
	gt_each(char, provider, providers)
		json_array_append_new(devices, gt_json_text(provider));
	for (const char *const *type = gt_onnx_element_types; *type; type++)
		json_array_append_new(types, json_string(*type));
	g_autoptr(json_t) json = json_pack(
		"{ss ss so so so so? si}", "framework", gt_family_names[package->family].key,
		"package", package->module, "plugins", plugins, "devices", devices, "types", types,
		"ops", request->models ? wanted_json(request->models) : NULL, "models",
		request->models ? request->models->len : 0);
	return json_dumps(json, 0);
}

static bool prepare(const struct gt_scratch *scratch, const struct gt_runtime_package *package,
		    const struct gt_registry_request *request, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
		if (!put_file(scratch, scripts[i].name, scripts[i].text, error))
			return false;
	// A path need not be UTF-8, so it cannot go into the JSON.
	for (unsigned i = 0; request->models && i < request->models->len; i++) {
		const struct gt_model_file *model = request->models->pdata[i];
		g_autofree char *name = g_strdup_printf("%u.path", i),
				*path = g_canonicalize_filename(model->path, NULL);
		if (!put_file(scratch, name, path, error))
			return false;
	}
	g_autofree char *text = request_text(package, request);
	return put_file(scratch, "request.json", text, error);
}

static bool run_script(const struct gt_scratch *scratch, const struct gt_installation *installation,
		       const struct gt_trial_options *trial, struct gt_child *child, GError **error)
{
	static const char *const defaults[][2] = { { "NO_GCE_CHECK", "true" },
						   { "ORT_DISABLE_TELEMETRY", "1" },
						   { "TF_CPP_MIN_LOG_LEVEL", "2" },
						   { "PYTHONDONTWRITEBYTECODE", "1" } };
	g_auto(GStrv) environment = g_strdupv(installation->environment);
	for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
		environment = g_environ_setenv(environment, defaults[i][0], defaults[i][1], FALSE);
	g_autofree char *script = g_build_filename(scratch->path, "ask.py", NULL);
	const char *words[] = { installation->program, script, NULL };
	const struct gt_guest guest = { .root = installation->root,
					.cpu = trial->cpu,
					.page_size = trial->page_size };
	g_auto(gt_launch) launch = { 0 };
	if (gt_guest_launch(&guest, words, environment, NULL, &launch, error) &&
	    gt_launch_run(&launch, trial->limit_ns, child, error) &&
	    (!launch.warning || child->status == 0 ||
	     gt_fail(error, GT_ERROR_DENIED, "it did not start, but %s", launch.warning)))
		return true;
	if (error)
		(*error)->code = GT_ERROR_DENIED;
	return false;
}

static char *describe_end(const struct gt_child *child)
{
	g_autofree char *status = child->timed_out ? g_strdup("ran out of time")
						   : gt_child_describe_status(child->status);
	g_autofree char *lines = gt_child_last_lines(child->output, LINES_QUOTED);
	return g_strconcat("it ", status, *lines ? "; its last words: " : NULL, lines, NULL);
}

static void read_load(const struct gt_scratch *scratch, const struct gt_child *child,
		      unsigned number, struct gt_model_file *model)
{
	g_autofree char *began_name = g_strdup_printf("%u.began", number),
			*result_name = g_strdup_printf("%u.result", number);
	g_autofree char *began = get_file(scratch, began_name),
			*result = get_file(scratch, result_name);
	if (result)
		model->load_error =
			g_strstrip(g_strdelimit(g_strndup(result, LONGEST_MESSAGE), "\n", ' '));
	else if (began && !child->timed_out)
		model->load_error = describe_end(child);
	else
		model->load_gap = describe_end(child);
}

/* LiteRT knows its builtin ops only by their codes. */
static void name_builtins(const json_t *ops)
{
	for (size_t i = 0; i < json_array_size(ops); i++) {
		json_t *op = json_array_get(ops, i);
		const char *name = json_string_value(json_object_get(op, "name"));
		if (!GT_MATCHES(name, GT_LITERT_UNNAMED "*"))
			continue;
		g_autofree char *known = gt_litert_builtin_name(
			g_ascii_strtoll(name + strlen(GT_LITERT_UNNAMED), NULL, 10));
		gt_json_put(op, "name", json_string(known));
	}
}

static json_t *add_header(json_t *answer, const struct gt_runtime_package *package,
			  const char *const *plugins)
{
	const char *release = json_string_value(json_object_get(answer, "release"));
	g_autofree char *runtime =
		g_strjoin(" ", package->name, release && *release ? release : NULL, NULL);
	json_t *document =
		json_pack("{ss si ss so s[]}", "format", GT_REGISTRY_FORMAT, "version",
			  GT_REGISTRY_VERSION, "framework", gt_family_names[package->family].key,
			  "runtime", gt_json_text(runtime), "plugins");
	for (; plugins && *plugins; plugins++)
		json_array_append_new(json_object_get(document, "plugins"),
				      gt_json_text(gt_text_basename(*plugins)));
	json_object_update_missing(document, answer);
	if (package->family == GT_FAMILY_LITERT)
		name_builtins(json_object_get(document, "ops"));
	return document;
}

static struct gt_registry *ask(const struct gt_installation *installation,
			       const struct gt_runtime_package *package,
			       const struct gt_registry_request *request, GError **error)
{
	g_autoptr(gt_scratch) scratch = gt_scratch_new(error);
	g_auto(gt_child) child = { 0 };
	if (!scratch || !prepare(scratch, package, request, error) ||
	    !run_script(scratch, installation, &request->trial, &child, error))
		return NULL;
	g_autofree char *text = get_file(scratch, "registry.json");
	g_autoptr(json_t) answer = text ? json_loads(text, 0, NULL) : NULL;
	if (!answer) {
		g_autofree char *end = describe_end(&child);
		gt_fail(error, child.timed_out ? GT_ERROR_DENIED : GT_ERROR_IO, "%s", end);
		return NULL;
	}
	for (unsigned i = 0; request->models && i < request->models->len; i++)
		read_load(scratch, &child, i, request->models->pdata[i]);
	return gt_registry_new(add_header(answer, package, request->trial.plugins), error);
}

struct gt_registry *gt_registry_ask(const struct gt_installation *installation,
				    const struct gt_runtime_package *package,
				    const struct gt_registry_request *request, GError **error)
{
	struct gt_registry *registry = ask(installation, package, request, error);
	if (!registry)
		g_prefix_error(error, "cannot read the registry of %s in %s: ", package->name,
			       installation->given);
	return registry;
}
