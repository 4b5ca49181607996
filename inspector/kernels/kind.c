#include "inspector/kernels/kind.h"

#include <string.h>

#include "common/base/text.h"

#define UNKNOWN_KIND "not a GraphDef, a MetaGraph or a SavedModel, nor a LiteRT or ONNX model"
enum {
	SNIFFED_BYTES = 4096,
	ONNX_GRAPH = 7,
};

static const struct {
	int offset; /**< From the end, if it is negative. */
	const char *magic, *kind;
} magics[] = {
	{ 0, "\x89HDF",
	  "an HDF5 file, such as a Keras model or its weights; load it in Keras, write a "
	  "SavedModel with model.export(PATH) and check that" },
	{ 4, "ORTM", "a model in the ORT format; check the .onnx file that it was made from" },
	{ 0, "version https://git-lfs", "a Git LFS pointer; fetch the model with `git lfs pull`" },
	{ -8, "\x57\xfb\x80\x8b\x24\x75\x47\xdb", "the index of " GT_CHECKPOINT_KIND },
	{ 0, "\x1f\x8b", "a gzip archive; unpack it first" },
	{ 257, "ustar", "a tar archive; unpack it first" },
	{ 0, "\177ELF", "a program or library" },
};

static bool has_at(struct gt_bytes bytes, ptrdiff_t offset, const char *magic)
{
	ptrdiff_t size = bytes.end - bytes.at, start = offset < 0 ? size + offset : offset;
	return start >= 0 && start + (ptrdiff_t)strlen(magic) <= size &&
	       memcmp(bytes.at + start, magic, strlen(magic)) == 0;
}

static bool mentions(struct gt_bytes bytes, const char *text)
{
	return memmem(bytes.at, MIN((size_t)(bytes.end - bytes.at), SNIFFED_BYTES), text,
		      strlen(text)) != NULL;
}

static const char *foreign_kind(const char *path, struct gt_bytes bytes)
{
	if (bytes.at == bytes.end)
		return "empty";
	if (gt_text_bom(bytes.at, (size_t)(bytes.end - bytes.at)).encoding != GT_UTF8)
		return "text in UTF-16, which TensorFlow does not read; save it as UTF-8";
	for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
		if (has_at(bytes, magics[i].offset, magics[i].magic))
			return magics[i].kind;
	if (has_at(bytes, 0, "PK\3\4"))
		return mentions(bytes, "keras") || g_str_has_suffix(path, ".keras") ? GT_KERAS_KIND
		       : mentions(bytes, "data.pkl") ? "a PyTorch model"
						     : "a zip archive; unpack it first";
	// The weights have no header.
	if (GT_MATCHES(path, "*.data-[0-9]*-of-[0-9]*"))
		return "the data of " GT_CHECKPOINT_KIND;
	if (GT_MATCHES(gt_text_basename(path), "keras_metadata.pb", "fingerprint.pb"))
		return "a lesser part of a SavedModel; name the directory";
	return NULL;
}

static bool is_text(struct gt_bytes bytes)
{
	for (ptrdiff_t i = 0; i < MIN(bytes.end - bytes.at, SNIFFED_BYTES); i++)
		if (bytes.at[i] < ' ' && !g_ascii_isspace(bytes.at[i]))
			return false;
	return true;
}

static struct gt_model_kind text_kind(struct gt_bytes bytes)
{
	struct gt_bytes text = gt_bytes_skip_preamble(bytes);
	g_autofree char *start =
		g_strndup((const char *)text.at, MIN((size_t)(text.end - text.at), 64));
	struct gt_model_kind kind = { .is_text = true, .other = UNKNOWN_KIND };
	if (GT_MATCHES(start, "node[!a-z_]*", "library*", "versions*", "version:*", "debug_info*"))
		kind.format = GT_MODEL_GRAPH_DEF;
	else if (GT_MATCHES(start, "meta_info_def*", "graph_def*"))
		kind.format = GT_MODEL_META_GRAPH;
	else if (GT_MATCHES(start, "saved_model_schema_version*", "meta_graphs*"))
		kind.format = GT_MODEL_SAVED_MODEL;
	else if (GT_MATCHES(start, "model_checkpoint_path*"))
		kind.other = "the list of " GT_CHECKPOINT_KIND;
	else if (GT_MATCHES(start, "ir_version*"))
		kind.other = "an ONNX model as text, which ONNX Runtime does not load; save it as "
			     "binary with onnx.save";
	else if (*start == '<')
		kind.other = "HTML or XML, as a failed download often is";
	else if (*start == '{')
		kind.other = mentions(text, "graphtop-registry")
				     ? "a registry; give it to --registry"
			     : mentions(text, "modelTopology") ? "a TensorFlow.js model"
			     : mentions(text, "class_name")    ? "the JSON of " GT_KERAS_KIND
							       : "JSON, and " UNKNOWN_KIND;
	return kind;
}

/* Find the next length-prefixed field with @p number, even if it is truncated. */
static bool find_field(struct gt_bytes *span, uint32_t number, struct gt_bytes *ret)
{
	struct gt_wire_field field;
	while (span->at < span->end && gt_wire_next(span, &field) != GT_WIRE_INVALID)
		if (field.number == number && field.type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
			*ret = field.value;
			return true;
		}
	return false;
}

/* Field 1 of a graph is a node, and field 2 of that is the name of an op. */
static bool is_graph(struct gt_bytes span)
{
	struct gt_bytes node, op;
	while (find_field(&span, 1, &node))
		if (find_field(&node, 2, &op) && op.at < op.end &&
		    (g_ascii_isalpha(*op.at) || *op.at == '_'))
			return true;
	return false;
}

static enum gt_model_format binary_format(struct gt_bytes span)
{
	for (enum gt_model_format format = GT_MODEL_GRAPH_DEF; format <= GT_MODEL_SAVED_MODEL;
	     format++) {
		struct gt_bytes rest = span;
		if (is_graph(span))
			return format;
		if (!find_field(&rest, 2, &span))
			break;
	}
	return GT_MODEL_UNSUPPORTED;
}

static bool is_truncated(struct gt_bytes span)
{
	enum gt_wire_status status = GT_WIRE_FIELD;
	while (status == GT_WIRE_FIELD && span.at < span.end)
		status = gt_wire_next(&span, &(struct gt_wire_field){ 0 });
	return status == GT_WIRE_TRUNCATED;
}

struct gt_model_kind gt_model_kind_of(const char *path, struct gt_bytes bytes)
{
	if (has_at(bytes, 4, "TFL3"))
		return (struct gt_model_kind){ .format = GT_MODEL_LITERT };
	const char *foreign = foreign_kind(path, bytes);
	if (foreign)
		return (struct gt_model_kind){ .other = foreign };
	struct gt_model_kind text = is_text(bytes) ? text_kind(bytes) : (struct gt_model_kind){ 0 };
	if (text.is_text && (text.format || *bytes.at != '\n'))
		return text;
	// Both an ONNX model and a SavedModel begin with a version, as field 1.
	bool has_version = *bytes.at == 1 << 3;
	struct gt_bytes rest = bytes, graph;
	if (has_version && find_field(&rest, ONNX_GRAPH, &graph))
		return (struct gt_model_kind){ .format = GT_MODEL_ONNX };
	enum gt_model_format format = binary_format(bytes);
	// If the start of a file is damaged, its name tells which reader can say how.
	if (!format && GT_MATCHES(path, "*.onnx", "*.tflite"))
		format = g_str_has_suffix(path, ".onnx") ? GT_MODEL_ONNX : GT_MODEL_LITERT;
	// The file ends before its first node. Guess a format, so that its reader reports where.
	if (!format && (has_version || *bytes.at == '\n') && is_truncated(bytes))
		format = has_version ? GT_MODEL_SAVED_MODEL : GT_MODEL_GRAPH_DEF;
	return (struct gt_model_kind){ format, false, UNKNOWN_KIND };
}
