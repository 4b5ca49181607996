#include "inspector/kernels/onnx/model.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "common/base/base.h"
#include "inspector/kernels/limits.h"

enum {
	LOCATION_EXTERNAL = 1
};

const char *gt_onnx_domain(const char *domain)
{
	return g_str_equal(domain, "ai.onnx") ? "" : domain;
}

char *gt_onnx_op_name(const char *domain, const char *op)
{
	return *gt_onnx_domain(domain) ? g_strconcat(domain, ":", op, NULL) : g_strdup(op);
}

static void list_nodes(GPtrArray *all, Onnx__Node *const *nodes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		g_ptr_array_add(all, nodes[i]);
		for (size_t j = 0; j < nodes[i]->n_attribute; j++) {
			const Onnx__Graph *graph = nodes[i]->attribute[j]->g;
			if (graph)
				list_nodes(all, graph->node, graph->n_node);
		}
	}
}

/* The nodes of every graph, subgraph and function. */
static GPtrArray *all_nodes(const Onnx__Model *model)
{
	GPtrArray *all = g_ptr_array_new();
	list_nodes(all, model->graph->node, model->graph->n_node);
	for (size_t i = 0; i < model->n_functions; i++)
		list_nodes(all, model->functions[i]->node, model->functions[i]->n_node);
	return all;
}

void gt_onnx_model_add_ops(const Onnx__Model *model, GHashTable *ops)
{
	g_autoptr(GPtrArray) nodes = all_nodes(model);
	g_hash_table_add(ops, g_strdup("Cast"));
	gt_each(Onnx__Node, node, nodes)
		g_hash_table_add(ops, gt_onnx_op_name(node->domain, node->op_type));
}

static const char *external_value(const Onnx__Tensor *tensor, const char *key)
{
	for (size_t i = 0; i < tensor->n_external_data; i++)
		if (g_str_equal(tensor->external_data[i]->key, key))
			return tensor->external_data[i]->value;
	return "";
}

static bool has_data(const Onnx__Tensor *tensor, const char *directory, GPtrArray *files,
		     GError **error)
{
	if (!tensor || tensor->data_location != LOCATION_EXTERNAL)
		return true;
	const char *location = external_value(tensor, "location");
	g_autofree char *inside = g_canonicalize_filename(location, "/model");
	if (g_path_is_absolute(location) || !g_str_has_prefix(inside, "/model/"))
		return gt_fail(error, GT_ERROR_FORMAT,
			       "the external data of %s is at \"%s\", which is no file in the "
			       "model's directory",
			       tensor->name, location);
	g_autofree char *path = g_build_filename(directory, location, NULL);
	struct stat status;
	if (stat(path, &status) != 0)
		return gt_fail(
			error, GT_ERROR_IO,
			"its external data is missing: %s: %s; copy that file along with the model",
			path, g_strerror(errno));
	if (g_strcmp0(gt_at(files, (int64_t)files->len - 1), path) != 0)
		g_ptr_array_add(files, g_strdup(path));
	uint64_t offset = g_ascii_strtoull(external_value(tensor, "offset"), NULL, 10);
	uint64_t length = g_ascii_strtoull(external_value(tensor, "length"), NULL, 10);
	uint64_t size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
	return (offset <= size && length <= size - offset) ||
	       gt_fail(error, GT_ERROR_FORMAT,
		       "its external data is truncated: %s has %" PRIu64
		       " bytes, and %s needs %" PRIu64 " from byte %" PRIu64,
		       path, size, tensor->name, length, offset);
}

static bool has_weights(const Onnx__Graph *graph, const char *directory, GPtrArray *files,
			GError **error)
{
	for (size_t i = 0; graph && i < graph->n_initializer; i++)
		if (!has_data(graph->initializer[i], directory, files, error))
			return false;
	return true;
}

static bool is_whole(const Onnx__Model *model, const char *directory, GPtrArray *files,
		     GError **error)
{
	// These come in this order, so a file that is cut between two fields lacks the later ones.
	const char *lacking = !model->has_ir_version   ? "IR version"
			      : !model->graph	       ? "graph"
			      : !model->n_opset_import ? "opset"
						       : NULL;
	if (lacking)
		return gt_fail(error, GT_ERROR_FORMAT,
			       "it has no %s, so it is truncated or damaged", lacking);
	g_autoptr(GPtrArray) nodes = all_nodes(model);
	gt_each(Onnx__Node, node, nodes) {
		if (!*node->op_type)
			return gt_fail(error, GT_ERROR_FORMAT,
				       "a node has no op, so the file is damaged");
		if (node->n_attribute > GT_MAX_ATTRIBUTES)
			return gt_fail(error, GT_ERROR_FORMAT,
				       "node \"%s\" has more than %d attributes", node->name,
				       GT_MAX_ATTRIBUTES);
		for (size_t i = 0; i < node->n_attribute; i++)
			if (!has_data(node->attribute[i]->t, directory, files, error) ||
			    !has_weights(node->attribute[i]->g, directory, files, error))
				return false;
	}
	return has_weights(model->graph, directory, files, error);
}

Onnx__Model *gt_onnx_model_read(struct gt_bytes bytes, const char *directory, GPtrArray *files,
				GError **error)
{
	g_autoptr(ProtobufCMessage) message =
		gt_message_read(&onnx__model__descriptor, bytes, NULL, error);
	if (!message || !is_whole((Onnx__Model *)message, directory, files, error))
		return NULL;
	return (Onnx__Model *)g_steal_pointer(&message);
}
