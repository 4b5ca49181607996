#include "inspector/kernels/registry.h"

#include <string.h>

#include "inspector/kernels/bytes.h"
#include "inspector/kernels/limits.h"
#include "inspector/kernels/match.h"
#include "inspector/model/schema.h"

const struct gt_family_names gt_family_names[GT_FAMILIES] = {
	[GT_FAMILY_TENSORFLOW] = { "tensorflow", "TensorFlow", "tensorflow" },
	[GT_FAMILY_LITERT] = { "litert", "LiteRT", "litert" },
	[GT_FAMILY_ONNX] = { "onnx", "ONNX Runtime", "onnxruntime" },
};

static void op_free(void *data)
{
	struct gt_op *op = data;
	g_ptr_array_unref(op->attributes);
	g_ptr_array_unref(op->kernels);
	g_free(op);
}

static bool is_array_or_absent(const json_t *json)
{
	return !json || json_is_array(json);
}

static bool add_attribute(struct gt_op *op, json_t *json)
{
	struct gt_op_attribute *attribute = g_new0(struct gt_op_attribute, 1);
	attribute->minimum = INT64_MIN;
	g_ptr_array_add(op->attributes, attribute);
	return json_unpack(json, "{ss ss s?s s?s s?I}", "name", &attribute->name, "type",
			   &attribute->type, "default", &attribute->default_text, "allowed",
			   &attribute->allowed, "minimum", &attribute->minimum) == 0;
}

static bool add_kernel(struct gt_op *op, json_t *json)
{
	const char *device, *label = NULL, *own_name = NULL, *name;
	json_t *constraints = NULL, *choices;
	int priority = 0;
	if (json_unpack(json, "{ss s?s s?s s?i s?o}", "device", &device, "name", &own_name, "label",
			&label, "priority", &priority, "constraints", &constraints) != 0)
		return false;
	struct gt_kernel *kernel = gt_record_append(op->kernels, &gt_kernel_record);
	kernel->op = g_strdup(op->name);
	kernel->name = g_strdup(own_name);
	kernel->device = g_strdup(device);
	kernel->label = g_strdup(label);
	kernel->priority = priority;
	json_object_foreach(constraints, name, choices) {
		if (!json_is_string(choices))
			return false;
		*gt_kernel_add_attribute(kernel) =
			(struct gt_attribute){ g_strdup(name),
					       g_strdup(json_string_value(choices)) };
	}
	return !constraints || json_is_object(constraints);
}

static bool add_op(struct gt_registry *registry, json_t *json)
{
	struct gt_op *op = g_new0(struct gt_op, 1);
	op->attributes = g_ptr_array_new_with_free_func(g_free);
	op->kernels = g_ptr_array_new_with_free_func(gt_kernel_record.free);
	g_ptr_array_add(registry->ops, op);
	op->refused_types = json_object_get(json, "refused_types");
	op->schemas = json_object_get(json, "schemas");
	json_t *attributes = NULL, *kernels = NULL;
	bool is_valid =
		json_unpack(json, "{ss s?b s?i s?s s?o s?o}", "name", &op->name, "stateful",
			    &op->is_stateful, "removed_in", &op->removed_in, "replacement",
			    &op->replacement, "attrs", &attributes, "kernels", &kernels) == 0 &&
		is_array_or_absent(attributes) && is_array_or_absent(kernels);
	for (size_t i = 0; is_valid && i < json_array_size(attributes); i++)
		is_valid = add_attribute(op, json_array_get(attributes, i));
	for (size_t i = 0; is_valid && i < json_array_size(kernels); i++)
		is_valid = add_kernel(op, json_array_get(kernels, i));
	return is_valid && g_hash_table_insert(registry->ops_by_name, (char *)op->name, op);
}

static bool read_header(struct gt_registry *registry, GError **error)
{
	const char *key = gt_family_names[GT_FAMILY_TENSORFLOW].key;
	json_error_t fault;
	json_t *document = registry->document;
	int status = json_unpack_ex(document, &fault, 0, "{s?s ss s[] s[]}", "framework", &key,
				    "runtime", &registry->runtime, "devices", "ops");
	while (!g_str_equal(key, gt_family_names[registry->family].key))
		if (++registry->family == GT_FAMILIES)
			return gt_fail(
				error, GT_ERROR_FORMAT,
				"it is of the framework %s, which this graphtop does not know",
				key);
	if (status == 0 && registry->family == GT_FAMILY_TENSORFLOW)
		status = json_unpack_ex(document, &fault, 0, "{ss sb sb}", "tensorflow",
					&registry->version, "onednn", &registry->uses_onednn,
					"ignores_unknown_attrs",
					&registry->ignores_unknown_attributes);
	else if (status == 0)
		status = json_unpack_ex(document, &fault, 0, "{ss}", "release", &registry->version);
	if (status == 0 && registry->family == GT_FAMILY_LITERT)
		status = json_unpack_ex(document, &fault, 0, "{s[]}", "types");
	if (status == 0 && registry->family == GT_FAMILY_ONNX)
		status = json_unpack_ex(document, &fault, 0, "{si s{si}}", "ir_version",
					&(int){ 0 }, "opsets", "", &(int){ 0 });
	return status == 0 ||
	       gt_fail(error, GT_ERROR_FORMAT, "its header is damaged: %s", fault.text);
}

static bool fill(struct gt_registry *registry, GError **error)
{
	const char *format;
	int version;
	if (json_unpack(registry->document, "{ss si}", "format", &format, "version", &version) ||
	    !g_str_equal(format, GT_REGISTRY_FORMAT))
		return gt_fail(error, GT_ERROR_FORMAT, "it was not written by `graphtop registry`");
	if (version != GT_REGISTRY_VERSION)
		return gt_fail(error, GT_ERROR_FORMAT,
			       "it has format version %d, and this graphtop reads version %d",
			       version, GT_REGISTRY_VERSION);
	if (!read_header(registry, error))
		return false;
	const json_t *devices = json_object_get(registry->document, "devices");
	const json_t *ops = json_object_get(registry->document, "ops");
	for (size_t i = 0; json_is_string(json_array_get(devices, i)); i++)
		g_ptr_array_add(registry->devices,
				(char *)json_string_value(json_array_get(devices, i)));
	for (size_t i = 0; i < json_array_size(ops); i++)
		if (!add_op(registry, json_array_get(ops, i)))
			return gt_fail(error, GT_ERROR_FORMAT, "op number %zu is damaged", i + 1);
	return true;
}

struct gt_registry *gt_registry_new(json_t *document, GError **error)
{
	g_autoptr(gt_registry) registry = g_new0(struct gt_registry, 1);
	registry->document = document;
	registry->devices = g_ptr_array_new();
	registry->ops = g_ptr_array_new_with_free_func(op_free);
	registry->ops_by_name = g_hash_table_new(g_str_hash, g_str_equal);
	return fill(registry, error) ? g_steal_pointer(&registry) : NULL;
}

/*
 * Whether @p line holds one whole op that is not wanted. The last op is always kept, because
 * removing it would leave a trailing comma.
 */
static bool is_unwanted_op(const char *line, size_t length, GHashTable *wanted)
{
	static const char start[] = "{\"name\":\"";
	while (length && g_ascii_isspace(line[length - 1]))
		length--;
	if (length <= sizeof start || memcmp(line, start, strlen(start)) != 0 ||
	    memcmp(line + length - 3, "]},", 3) != 0)
		return false;
	const char *name = line + strlen(start), *end = memchr(name, '"', length - strlen(start));
	g_autofree char *copy = end ? g_strndup(name, (size_t)(end - name)) : NULL;
	return copy && !g_hash_table_contains(wanted, copy);
}

/*
 * Blank the lines of unwanted ops, because parsing them takes longer than checking a model. Line
 * numbers stay the same, for error messages.
 */
static GString *wanted_lines(struct gt_bytes text, GHashTable *wanted)
{
	GString *kept = g_string_new(NULL);
	for (const uint8_t *line = text.at, *next; line < text.end; line = next) {
		next = memchr(line, '\n', (size_t)(text.end - line));
		next = next ? next + 1 : text.end;
		if (wanted && is_unwanted_op((const char *)line, (size_t)(next - line), wanted))
			g_string_append_c(kept, '\n');
		else
			g_string_append_len(kept, (const char *)line, next - line);
	}
	return kept;
}

static json_t *parse(GBytes *bytes, GHashTable *wanted, GError **error)
{
	if (g_bytes_get_size(bytes) > GT_MAX_REGISTRY_BYTES) {
		gt_fail(error, GT_ERROR_FORMAT, "it is larger than 64 MiB");
		return NULL;
	}
	g_autoptr(GString) text = wanted_lines(gt_bytes_skip_preamble(gt_bytes_of(bytes)), wanted);
	json_error_t fault;
	json_t *json = json_loadb(text->str, text->len, 0, &fault);
	if (!json)
		gt_fail(error, GT_ERROR_FORMAT, "at line %d, column %d: %s", fault.line,
			fault.column, fault.text);
	gt_json_make_whole(json);
	return json;
}

struct gt_registry *gt_registry_parse(GBytes *bytes, GHashTable *wanted, GError **error)
{
	json_t *document = parse(bytes, wanted, error);
	return document ? gt_registry_new(document, error) : NULL;
}

struct gt_registry *gt_registry_load_part(const char *path, GHashTable *wanted, GError **error)
{
	g_autoptr(GBytes) bytes = gt_bytes_map_file(path, error);
	if (!bytes)
		return NULL;
	struct gt_registry *registry = gt_registry_parse(bytes, wanted, error);
	if (registry && (!registry->ops->len || !registry->devices->len)) {
		gt_fail(error, GT_ERROR_FORMAT, "it lists no %s",
			registry->ops->len ? "devices" : "ops");
		g_clear_pointer(&registry, gt_registry_free);
	}
	if (!registry)
		g_prefix_error(error, "%s is not a usable registry: ", path);
	return registry;
}

struct gt_registry *gt_registry_load(const char *path, GError **error)
{
	return gt_registry_load_part(path, NULL, error);
}

void gt_registry_free(struct gt_registry *registry)
{
	if (!registry)
		return;
	g_hash_table_unref(registry->ops_by_name);
	g_ptr_array_unref(registry->ops);
	g_ptr_array_unref(registry->devices);
	json_decref(registry->document);
	g_free(registry);
}

static int append(const char *bytes, size_t size, void *text)
{
	g_string_append_len(text, bytes, (gssize)size);
	return 0;
}

/* Each op gets a line of its own, so that grep and diff work on the file. */
char *gt_registry_text(const struct gt_registry *registry)
{
	GString *text = g_string_new("{");
	g_autoptr(json_t) header = json_copy(registry->document);
	json_t *ops = json_object_get(registry->document, "ops");
	json_object_del(header, "ops");
	json_dump_callback(header, append, text, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_EMBED);
	g_string_append(text, ",\"ops\":[");
	for (size_t i = 0; i < json_array_size(ops); i++) {
		g_string_append(text, i ? ",\n" : "\n");
		json_dump_callback(json_array_get(ops, i), append, text,
				   JSON_COMPACT | JSON_ENSURE_ASCII);
	}
	return g_string_free(g_string_append(text, "\n]}\n"), FALSE);
}

const struct gt_op *gt_registry_op(const struct gt_registry *registry, const char *name)
{
	return g_hash_table_lookup(registry->ops_by_name, name);
}

const struct gt_op_attribute *gt_op_attribute(const struct gt_op *op, const char *name)
{
	gt_each(struct gt_op_attribute, attribute, op->attributes)
		if (g_str_equal(attribute->name, name))
			return attribute;
	return NULL;
}

bool gt_registry_is_before(const struct gt_registry *registry, const char *release)
{
	return *registry->version && strverscmp(registry->version, release) < 0;
}

bool gt_registry_has_plugins(const struct gt_registry *registry)
{
	return json_array_size(json_object_get(registry->document, "plugins")) > 0;
}

bool gt_registry_has_device(const struct gt_registry *registry, const char *type, int64_t index)
{
	gt_each(char, name, registry->devices) {
		struct gt_device device = gt_device_parse(name);
		if (g_str_equal(device.type, type) && (index == GT_ABSENT || index == device.index))
			return true;
	}
	return false;
}
