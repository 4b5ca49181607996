/* A model of any format, and its check against a registry. */
#ifndef GT_KERNELS_FORMATS_MODEL_H
#define GT_KERNELS_FORMATS_MODEL_H
#include "inspector/kernels/onnx/onnx.pb-c.h"
#include "inspector/kernels/options.h"
#include "inspector/kernels/registry.h"
#include "inspector/kernels/report.h"

struct gt_model_file {
	char *path;
	enum gt_model_family family;
	/** NULL unless the runtime was asked to load it. Then empty, or why it failed. */
	char *load_error;
	/** Why a load that was asked for gave no answer, or NULL. */
	char *load_gap;
	GPtrArray *other_files; /**< The paths of the files that hold its weights. */

	/* Only the one of its family is set. */
	struct gt_tfmodel *tensorflow;
	struct gt_litert_model *litert;
	Onnx__Model *onnx;
};

/** Read a model or a SavedModel's directory. @p tags is as in struct gt_model_options. */
struct gt_model_file *gt_model_file_read(const char *path, const char *tags, GError **error);

/** The like for @p bytes, which are the contents of the file @p path. */
struct gt_model_file *gt_model_file_parse(const char *path, GBytes *bytes, const char *tags,
					  GError **error);
void gt_model_file_free(struct gt_model_file *model);
typedef struct gt_model_file gt_model_file;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_model_file, gt_model_file_free)

/** The set of the names of all ops that the model's check may look up. */
GHashTable *gt_model_file_wanted_ops(const struct gt_model_file *model);

/**
 * @p options may be NULL. @p registry must outlive the report. Advice may have several lines.
 * Fails if the registry is for another format, or the model is not valid or lacks what was asked
 * for.
 */
struct gt_kernel_report *gt_model_file_check(const struct gt_model_file *model,
					     const struct gt_registry *registry,
					     const struct gt_model_options *options,
					     GError **error);

#endif
