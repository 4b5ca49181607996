#include "inspector/kernels/formats/model.h"

#include "common/base/text.h"
#include "inspector/kernels/litert/check.h"
#include "inspector/kernels/onnx/check.h"
#include "inspector/kernels/tensorflow/check.h"
#include "inspector/kernels/tensorflow/wanted.h"

static char *existing(const char *path, const char *suffix)
{
	g_autofree char *whole = g_strconcat(path, suffix, NULL);
	return g_file_test(whole, G_FILE_TEST_EXISTS) ? g_steal_pointer(&whole) : NULL;
}

static bool exists(const char *path, const char *suffix)
{
	g_autofree char *whole = existing(path, suffix);
	return whole != NULL;
}

static char *find_file(const char *path, GError **error)
{
	const char *kind = GT_CHECKPOINT_KIND;
	if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
		char *file = existing(path, "/saved_model.pb");
		if (file || (file = existing(path, "/saved_model.pbtxt")))
			return file;
		if (exists(path, "/model.weights.h5"))
			kind = GT_KERAS_KIND;
		else if (!exists(path, "/checkpoint") && !exists(path, "/variables.index"))
			kind = "a directory with no saved_model.pb in it";
	} else if (exists(path, "") || !exists(path, ".index")) {
		return g_strdup(path);
	}
	gt_fail(error, GT_ERROR_FORMAT, "%s is %s", path, kind);
	return NULL;
}

struct gt_model_file *gt_model_file_parse(const char *path, GBytes *bytes, const char *tags,
					  GError **error)
{
	struct gt_bytes span = gt_bytes_of(bytes);
	struct gt_model_kind kind = gt_model_kind_of(path, span);
	if (!kind.format) {
		gt_fail(error, GT_ERROR_FORMAT, "%s is %s", path, kind.other);
		return NULL;
	}
	g_autoptr(gt_model_file) model = g_new0(struct gt_model_file, 1);
	g_autofree char *directory = g_path_get_dirname(path);
	model->path = g_strdup(path);
	model->other_files = g_ptr_array_new_with_free_func(g_free);
	if (kind.format == GT_MODEL_LITERT) {
		model->family = GT_FAMILY_LITERT;
		model->litert = gt_litert_model_read(span, error);
	} else if (kind.format == GT_MODEL_ONNX) {
		model->family = GT_FAMILY_ONNX;
		model->onnx = gt_onnx_model_read(span, directory, model->other_files, error);
	} else {
		model->tensorflow = gt_tfmodel_read(span, kind, tags, error);
	}
	if (model->litert || model->onnx || model->tensorflow)
		return g_steal_pointer(&model);
	g_prefix_error(error, "%s: ", path);
	return NULL;
}

struct gt_model_file *gt_model_file_read(const char *path, const char *tags, GError **error)
{
	g_autofree char *file = find_file(path, error);
	g_autoptr(GBytes) bytes = file ? gt_bytes_map_file(file, error) : NULL;
	struct gt_model_file *model = bytes ? gt_model_file_parse(file, bytes, tags, error) : NULL;
	if (model)
		gt_text_replace(&model->path, g_strdup(path));
	return model;
}

void gt_model_file_free(struct gt_model_file *model)
{
	if (!model)
		return;
	gt_tfmodel_free(model->tensorflow);
	gt_litert_model_free(model->litert);
	gt_message_free(model->onnx);
	g_free(model->load_error);
	g_free(model->load_gap);
	g_ptr_array_unref(model->other_files);
	g_free(model->path);
	g_free(model);
}

GHashTable *gt_model_file_wanted_ops(const struct gt_model_file *model)
{
	if (model->tensorflow)
		return gt_tfmodel_wanted_ops(model->tensorflow);
	GHashTable *ops = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (model->litert)
		gt_litert_model_add_ops(model->litert, ops);
	else
		gt_onnx_model_add_ops(model->onnx, ops);
	return ops;
}

/* The runtime names only its first obstacle, so that is shown only if the check found none. */
static void add_load(const struct gt_model_file *model, struct gt_kernel_report *report)
{
	if (model->load_gap)
		gt_kernel_report_add_gap(report, "whether the runtime really loads the model",
					 model->load_gap,
					 "raise --timeout, or check against a saved registry");
	// The question of kernels is answered all the same, so the report stays complete.
	report->is_unloaded = !model->load_error && !report->is_incomplete &&
			      gt_kernel_report_is_runnable(report);
	if (report->is_unloaded)
		gt_gap_add(report->gaps,
			   "whether the runtime accepts the model's shapes and the values of its "
			   "attributes",
			   "a saved registry cannot load the model",
			   "check it with --against, or with `boardcheck --run`");
	if (!model->load_error || !*model->load_error || !gt_kernel_report_is_runnable(report))
		return;
	struct gt_finding *finding =
		gt_finding_printf("load-fails", GT_SEVERITY_ERROR,
				  g_strdup("Change the node or the file that the message names, or "
					   "use a newer runtime."),
				  "the runtime fails to load the model");
	gt_finding_add_evidence(finding, "It said: %s", model->load_error);
	gt_findings_add(report->findings, finding);
}

static struct gt_kernel_report *check(const struct gt_model_file *model,
				      const struct gt_registry *registry,
				      const struct gt_model_options *options, GError **error)
{
	const struct gt_family_names *names = &gt_family_names[model->family];
	if (registry->family != model->family) {
		gt_fail(error, GT_ERROR_FORMAT,
			"it is a model for %s, and the registry is that of %s; save one with "
			"`graphtop registry --framework %s`",
			names->runtime, registry->runtime, names->package);
		return NULL;
	}
	if (model->tensorflow)
		return gt_tfmodel_check(model->tensorflow, registry, options, error);
	g_autoptr(gt_kernel_report) report = gt_kernel_report_new();
	report->has_loaded = model->load_error && !*model->load_error;
	if (model->litert)
		gt_litert_check(model->litert, registry, report);
	else if (!gt_onnx_check(model->onnx, registry, options->device, report, error))
		return NULL;
	add_load(model, report);
	return g_steal_pointer(&report);
}

struct gt_kernel_report *gt_model_file_check(const struct gt_model_file *model,
					     const struct gt_registry *registry,
					     const struct gt_model_options *options, GError **error)
{
	static const struct gt_model_options everything;
	struct gt_kernel_report *report =
		check(model, registry, options ? options : &everything, error);
	if (!report) {
		g_prefix_error(error, "%s: ", model->path);
		return NULL;
	}
	gt_each(struct gt_finding, finding, report->findings)
		finding->path = g_strdup(model->path);
	gt_kernel_report_sort(report);
	return report;
}
