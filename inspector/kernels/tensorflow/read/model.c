#include "inspector/kernels/tensorflow/read/model.h"

#include "common/base/text.h"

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

static const ProtobufCMessageDescriptor *message_type(enum gt_model_format format)
{
	static const ProtobufCMessageDescriptor *const types[] = {
		[GT_MODEL_GRAPH_DEF] = &tf__graph_def__descriptor,
		[GT_MODEL_META_GRAPH] = &tf__meta_graph_def__descriptor,
		[GT_MODEL_SAVED_MODEL] = &tf__saved_model__descriptor,
	};
	return types[format];
}

struct gt_tfmodel *gt_tfmodel_read(struct gt_bytes bytes, struct gt_model_kind kind,
				   const char *tags, GError **error)
{
	g_autoptr(gt_tfmodel) model = g_new0(struct gt_tfmodel, 1);
	model->message = gt_tfproto_read(message_type(kind.format), bytes, kind.is_text, error);
	return model->message && unwrap(model, tags, error) ? g_steal_pointer(&model) : NULL;
}

void gt_tfmodel_free(struct gt_tfmodel *model)
{
	if (!model)
		return;
	gt_message_free(model->message);
	g_free(model);
}
