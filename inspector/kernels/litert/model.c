#include "inspector/kernels/litert/model.h"

#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/limits.h"
#include "inspector/kernels/litert/flatbuffer.h"
#include "inspector/kernels/litert/names.h"

/* The numbers of the fields in LiteRT's schema. */
// clang-format off
enum { MODEL_VERSION, MODEL_CODES, MODEL_SUBGRAPHS, MODEL_DESCRIPTION, MODEL_BUFFERS,
       MODEL_METADATA = 6, MODEL_SIGNATURES };
enum { CODE_OLD_BUILTIN, CODE_CUSTOM, CODE_VERSION, CODE_BUILTIN };
enum { SUBGRAPH_TENSORS, SUBGRAPH_INPUTS, SUBGRAPH_OUTPUTS, SUBGRAPH_OPERATORS, SUBGRAPH_NAME };
enum { TENSOR_SHAPE, TENSOR_TYPE, TENSOR_BUFFER, TENSOR_NAME, TENSOR_QUANTIZATION };
enum { QUANTIZATION_SCALE = 2, QUANTIZATION_ZERO_POINT };
enum { OPERATOR_CODE, OPERATOR_INPUTS, OPERATOR_OUTPUTS, OPERATOR_OPTIONS = 4,
       OPERATOR_CUSTOM_OPTIONS };
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };
enum { METADATA_NAME, METADATA_BUFFER };
// clang-format on

enum {
	SCHEMA_VERSION = 3,
	BUILTIN_CUSTOM = 32,
	OMITTED_TENSOR = -1,
};

struct reader {
	struct gt_flatbuffer *file;
	struct gt_litert_model *model;
	struct gt_flat_vector buffers;
	struct gt_flat_vector tensors; /**< Of the subgraph that is being read. */
	size_t edges;
};

/* Takes ownership of @p text. */
static const char *keep(const struct reader *reader, char *text)
{
	g_autofree char *owned = text;
	reader->model->string_bytes += strlen(text) + 1;
	if (reader->model->string_bytes > GT_MAX_KEPT_BYTES)
		gt_flat_fail(reader->file, "it is larger than 256 MiB even without its weights");
	return g_string_chunk_insert(reader->model->strings, owned);
}

static const char *name_of(const struct reader *reader, struct gt_flat_table table, unsigned field,
			   const char *kind, uint32_t index)
{
	char *name = gt_flat_text(reader->file, table, field);
	if (!*name)
		gt_text_replace(&name, g_strdup_printf("%s %u", kind, index));
	return keep(reader, name);
}

static void read_code(const struct reader *reader, struct gt_flat_table table)
{
	struct gt_flatbuffer *file = reader->file;
	struct gt_litert_code *code = g_new0(struct gt_litert_code, 1);
	// Codes above 127 got a wider field, and old files have only the narrow one.
	int narrow = (int)gt_flat_number(file, table, CODE_OLD_BUILTIN, 1, 0);
	int wide = (int32_t)gt_flat_number(file, table, CODE_BUILTIN, 4, 0);
	code->builtin = narrow > INT8_MAX ? wide : MAX(narrow, wide);
	code->version = (int32_t)gt_flat_number(file, table, CODE_VERSION, 4, 1);
	code->is_custom = code->builtin == BUILTIN_CUSTOM;
	code->name = keep(reader, code->is_custom ? gt_flat_text(file, table, CODE_CUSTOM)
						  : gt_litert_builtin_name(code->builtin));
	g_ptr_array_add(reader->model->codes, code);
	if (!*code->name)
		gt_flat_fail(file, "a custom op has no name, so the file is damaged");
	if (reader->model->codes->len > GT_MAX_BODIES)
		gt_flat_fail(file, "it has more than %d op codes", GT_MAX_BODIES);
}

/* Weights are not read, but a download that was cut short lacks some of them. */
static void check_buffer(struct gt_flatbuffer *file, struct gt_flat_table buffer)
{
	gt_flat_vector(file, buffer, BUFFER_DATA, 1);
	// A large model keeps them behind the flatbuffer. An offset of 1 is a placeholder.
	uint64_t offset = gt_flat_number(file, buffer, BUFFER_OFFSET, 8, 0);
	if (offset > 1)
		gt_flat_holds(file, offset, gt_flat_number(file, buffer, BUFFER_SIZE, 8, 0));
}

static void read_tensor(const struct reader *reader, uint32_t index)
{
	struct gt_flatbuffer *file = reader->file;
	struct gt_flat_table tensor = gt_flat_table_at(file, reader->tensors, index);
	struct gt_flat_table quantization = gt_flat_child(file, tensor, TENSOR_QUANTIZATION);
	gt_flat_vector(file, quantization, QUANTIZATION_SCALE, 4);
	gt_flat_vector(file, quantization, QUANTIZATION_ZERO_POINT, 8);
	gt_flat_vector(file, tensor, TENSOR_SHAPE, 4);
	gt_flat_vector(file, tensor, TENSOR_NAME, 1);
	uint32_t buffer = (uint32_t)gt_flat_number(file, tensor, TENSOR_BUFFER, 4, 0);
	if (buffer)
		gt_flat_int_at(file, reader->buffers, buffer);
	const char **example =
		&reader->model->tensor_of_type[gt_flat_number(file, tensor, TENSOR_TYPE, 1, 0)];
	if (!*example)
		*example = name_of(reader, tensor, TENSOR_NAME, "tensor", index);
}

/* Check a list of indices of tensors, and return the first tensor. */
static struct gt_flat_table check_tensors(struct reader *reader, struct gt_flat_table table,
					  unsigned field)
{
	struct gt_flatbuffer *file = reader->file;
	struct gt_flat_vector list = gt_flat_vector(file, table, field, 4);
	struct gt_flat_table first = { 0 };
	for (uint32_t i = 0; i < list.length && !file->fault; i++) {
		int32_t index = gt_flat_int_at(file, list, i);
		if (++reader->edges > GT_MAX_MESSAGES)
			gt_flat_fail(file, "it has more than 16 million edges");
		if (index == OMITTED_TENSOR)
			continue;
		gt_flat_int_at(file, reader->tensors, (uint32_t)index);
		first = first.at ? first : gt_flat_table_at(file, reader->tensors, (uint32_t)index);
	}
	return first;
}

static void read_operator(struct reader *reader, struct gt_flat_table table, const char *subgraph)
{
	struct gt_flatbuffer *file = reader->file;
	GPtrArray *nodes = reader->model->nodes;
	uint32_t index = (uint32_t)gt_flat_number(file, table, OPERATOR_CODE, 4, 0);
	struct gt_litert_code *code = gt_at(reader->model->codes, index);
	if (!code) {
		gt_flat_fail(file, "a node has op code %u of %u, so the file is damaged", index,
			     reader->model->codes->len);
		return;
	}
	code->is_used = true;
	gt_flat_child(file, table, OPERATOR_OPTIONS);
	gt_flat_vector(file, table, OPERATOR_CUSTOM_OPTIONS, 1);
	struct gt_flat_table input = check_tensors(reader, table, OPERATOR_INPUTS);
	struct gt_flat_table output = check_tensors(reader, table, OPERATOR_OUTPUTS);
	struct gt_litert_node node = { name_of(reader, output, TENSOR_NAME, "node", nodes->len),
				       subgraph, code };
	node.type = (uint8_t)gt_flat_number(file, input, TENSOR_TYPE, 1, 0);
	node.is_unary = gt_flat_vector(file, table, OPERATOR_INPUTS, 4).length == 1 &&
			node.type == gt_flat_number(file, output, TENSOR_TYPE, 1, 0);
	g_ptr_array_add(nodes, g_memdup2(&node, sizeof node));
	if (nodes->len > GT_MAX_GRAPH_NODES)
		gt_flat_fail(file, "there are more than %d nodes", GT_MAX_GRAPH_NODES);
}

static void read_subgraph(struct reader *reader, struct gt_flat_table table, uint32_t index)
{
	struct gt_flatbuffer *file = reader->file;
	const char *name = name_of(reader, table, SUBGRAPH_NAME, "subgraph", index);
	struct gt_flat_vector operators = gt_flat_vector(file, table, SUBGRAPH_OPERATORS, 4);
	reader->tensors = gt_flat_vector(file, table, SUBGRAPH_TENSORS, 4);
	for (uint32_t i = 0; i < reader->tensors.length && !file->fault; i++)
		read_tensor(reader, i);
	check_tensors(reader, table, SUBGRAPH_INPUTS);
	check_tensors(reader, table, SUBGRAPH_OUTPUTS);
	for (uint32_t i = 0; i < operators.length && !file->fault; i++)
		read_operator(reader, gt_flat_table_at(file, operators, i), index ? name : NULL);
}

static void read_metadata(const struct reader *reader, struct gt_flat_table table)
{
	struct gt_flatbuffer *file = reader->file;
	g_autofree char *name = gt_flat_text(file, table, METADATA_NAME);
	if (!g_str_equal(name, "min_runtime_version"))
		return;
	uint32_t index = (uint32_t)gt_flat_number(file, table, METADATA_BUFFER, 4, 0);
	const char *text =
		keep(reader, gt_flat_text(file, gt_flat_table_at(file, reader->buffers, index),
					  BUFFER_DATA));
	reader->model->least_release = g_ascii_isdigit(*text) ? text : NULL;
}

static void read_model(struct reader *reader)
{
	struct gt_flatbuffer *file = reader->file;
	if (gt_flat_holds(file, 0, 8) && memcmp(file->bytes.at + 4, "TFL3", 4) != 0)
		gt_flat_fail(
			file,
			"it lacks the mark TFL3 at byte 4, so it is damaged or is no LiteRT model");
	struct gt_flat_table root = gt_flat_root(file);
	unsigned version = (unsigned)gt_flat_number(file, root, MODEL_VERSION, 4, 0);
	if (version != SCHEMA_VERSION)
		gt_flat_fail(file, "it has schema version %u and not 3, so it is probably damaged",
			     version);
	gt_flat_vector(file, root, MODEL_DESCRIPTION, 1);
	gt_flat_vector(file, root, MODEL_SIGNATURES, 4);
	reader->buffers = gt_flat_vector(file, root, MODEL_BUFFERS, 4);
	for (uint32_t i = 0; i < reader->buffers.length && !file->fault; i++)
		check_buffer(file, gt_flat_table_at(file, reader->buffers, i));
	struct gt_flat_vector list = gt_flat_vector(file, root, MODEL_CODES, 4);
	for (uint32_t i = 0; i < list.length && !file->fault; i++)
		read_code(reader, gt_flat_table_at(file, list, i));
	list = gt_flat_vector(file, root, MODEL_METADATA, 4);
	for (uint32_t i = 0; i < list.length && !file->fault; i++)
		read_metadata(reader, gt_flat_table_at(file, list, i));
	list = gt_flat_vector(file, root, MODEL_SUBGRAPHS, 4);
	for (uint32_t i = 0; i < list.length && !file->fault; i++)
		read_subgraph(reader, gt_flat_table_at(file, list, i), i);
	if (!list.length)
		gt_flat_fail(file, "it has no subgraph");
}

struct gt_litert_model *gt_litert_model_read(struct gt_bytes bytes, GError **error)
{
	struct gt_litert_model *model = g_new0(struct gt_litert_model, 1);
	model->codes = g_ptr_array_new_with_free_func(g_free);
	model->nodes = g_ptr_array_new_with_free_func(g_free);
	model->strings = g_string_chunk_new(BUFSIZ);
	struct gt_flatbuffer file = { bytes };
	read_model(&(struct reader){ &file, model });
	if (!file.fault)
		return model;
	g_propagate_error(error, file.fault);
	gt_litert_model_free(model);
	return NULL;
}

void gt_litert_model_free(struct gt_litert_model *model)
{
	if (!model)
		return;
	g_ptr_array_unref(model->codes);
	g_ptr_array_unref(model->nodes);
	g_string_chunk_free(model->strings);
	g_free(model);
}

void gt_litert_model_add_ops(const struct gt_litert_model *model, GHashTable *ops)
{
	gt_each(struct gt_litert_code, code, model->codes) {
		g_hash_table_add(ops, g_strconcat(code->is_custom ? GT_LITERT_CUSTOM : "",
						  code->name, NULL));
		g_hash_table_add(ops, g_strdup_printf(GT_LITERT_UNNAMED "%d", code->builtin));
	}
}
