#include "inspector/kernels/tensorflow/read/model.h"

#include "common/base/text.h"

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

static int compare_texts(const void *a, const void *b)
{
	return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

/* Tags are a set, so they are sorted before they are compared. */
static char *join_sorted(char *const *tags, size_t count)
{
	g_autofree char **sorted = g_new0(char *, count + 1);
	for (size_t i = 0; i < count; i++)
		sorted[i] = tags[i];
	qsort(sorted, count, sizeof *sorted, compare_texts);
	return g_strjoinv(",", sorted);
}

static const Tf__MetaGraphDef *choose_graph(const Tf__SavedModel *saved, const char *tags,
					    GError **error)
{
	g_auto(GStrv) words = g_strsplit(tags ? tags : "serve", ",", -1);
	g_autofree char *wanted = join_sorted(words, g_strv_length(words));
	g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
	for (size_t i = 0; i < saved->n_meta_graphs; i++) {
		const Tf__MetaGraphDef__Info *info = saved->meta_graphs[i]->meta_info_def;
		g_ptr_array_add(others,
				info ? join_sorted(info->tags, info->n_tags) : g_strdup(""));
		if (g_str_equal(others->pdata[i], wanted))
			return saved->meta_graphs[i];
	}
	if (!tags && saved->n_meta_graphs)
		return saved->meta_graphs[0];
	g_autofree char *list = gt_text_list(others, 10);
	gt_fail(error, GT_ERROR_FORMAT, "no graph has the tags %s; it has %s", wanted,
		*list ? list : "none");
	return NULL;
}

static bool unwrap(struct gt_tfmodel *model, const char *tags, GError **error)
{
	const ProtobufCMessageDescriptor *type = model->message->descriptor;
	if (type == &tf__saved_model__descriptor) {
		model->meta = choose_graph((Tf__SavedModel *)model->message, tags, error);
		if (!model->meta)
			return false;
	} else if (type == &tf__meta_graph_def__descriptor) {
		model->meta = (Tf__MetaGraphDef *)model->message;
	}
	model->graph = model->meta ? model->meta->graph_def : (Tf__GraphDef *)model->message;
	return (model->graph && model->graph->n_node) ||
	       gt_fail(error, GT_ERROR_FORMAT, "it has no nodes");
}

const ProtobufCMessageDescriptor *gt_tfmodel_message_type(enum gt_model_format format)
{
	static const ProtobufCMessageDescriptor *const types[] = {
		[GT_MODEL_GRAPH_DEF] = &tf__graph_def__descriptor,
		[GT_MODEL_META_GRAPH] = &tf__meta_graph_def__descriptor,
		[GT_MODEL_SAVED_MODEL] = &tf__saved_model__descriptor,
	};
	return types[format];
}

struct gt_tfmodel *gt_tfmodel_read(const char *path, const char *tags, GError **error)
{
	g_autofree char *file = find_file(path, error);
	g_autoptr(GBytes) bytes = file ? gt_bytes_map_file(file, error) : NULL;
	if (!bytes)
		return NULL;
	struct gt_model_kind kind = gt_model_kind_of(file, gt_bytes_of(bytes));
	if (!kind.format) {
		gt_fail(error, GT_ERROR_FORMAT, "%s is %s", file, kind.other);
		return NULL;
	}
	g_autoptr(gt_tfmodel) model = g_new0(struct gt_tfmodel, 1);
	model->path = g_strdup(path);
	model->message = gt_tfproto_read(gt_tfmodel_message_type(kind.format), gt_bytes_of(bytes),
					 kind.is_text, error);
	if (model->message && unwrap(model, tags, error))
		return g_steal_pointer(&model);
	g_prefix_error(error, "%s: ", file);
	return NULL;
}

void gt_tfmodel_free(struct gt_tfmodel *model)
{
	if (!model)
		return;
	gt_tfproto_free(model->message);
	g_free(model->path);
	g_free(model);
}
