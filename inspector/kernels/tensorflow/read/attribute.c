#include "inspector/kernels/tensorflow/read/attribute.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define TYPE_PREFIX "DT_"
#define REFERENCE_SUFFIX "_REF"
enum {
	REFERENCE_OFFSET = 100
};

bool gt_tfproto_type_parse(const char *name, int64_t *ret)
{
	bool is_reference = g_str_has_suffix(name, REFERENCE_SUFFIX);
	g_autofree char *base =
		g_strndup(name, strlen(name) - (is_reference ? strlen(REFERENCE_SUFFIX) : 0));
	const ProtobufCEnumValue *type =
		protobuf_c_enum_descriptor_get_value_by_name(&tf__data_type__descriptor, base);
	if (type)
		*ret = type->value + (is_reference ? REFERENCE_OFFSET : 0);
	return type != NULL;
}

static void put_type(GString *text, int number)
{
	bool is_reference = number > REFERENCE_OFFSET;
	const ProtobufCEnumValue *type = protobuf_c_enum_descriptor_get_value(
		&tf__data_type__descriptor, is_reference ? number - REFERENCE_OFFSET : number);
	g_autofree char *name = type ? g_ascii_strdown(type->name + strlen(TYPE_PREFIX), -1) : NULL;
	if (name)
		g_string_append(g_string_append(text, name), is_reference ? "_ref" : "");
	else
		g_string_append_printf(text, "type %d", number);
}

/* A model has tens of thousands of these, and g_string_append_printf() allocates for each. */
static void put_number(GString *text, int64_t number)
{
	char digits[sizeof "-9223372036854775808"];
	g_string_append_len(text, digits, snprintf(digits, sizeof digits, "%" PRId64, number));
}

static void put_bytes(GString *text, ProtobufCBinaryData bytes)
{
	if (bytes.len)
		g_string_append_len(text, (const char *)bytes.data, (gssize)bytes.len);
}

static void put_shape(GString *text, const Tf__Shape *shape)
{
	g_string_append_c(text, '(');
	for (size_t i = 0; shape && i < shape->n_dim; i++)
		put_number(i ? g_string_append(text, ", ") : text, shape->dim[i]->size);
	g_string_append_c(text, ')');
}

/* Append the separator, unless @p index is that of the first element. */
static GString *next(GString *text, size_t index)
{
	return index ? g_string_append_c(text, '|') : text;
}

static void put_list(GString *text, const Tf__AttrValue__List *list)
{
	for (size_t i = 0; i < list->n_s; i++)
		put_bytes(next(text, i), list->s[i]);
	for (size_t i = 0; i < list->n_i; i++)
		put_number(next(text, i), list->i[i]);
	for (size_t i = 0; i < list->n_f; i++)
		g_string_append_printf(next(text, i), "%g", list->f[i]);
	for (size_t i = 0; i < list->n_b; i++)
		g_string_append(next(text, i), list->b[i] ? "true" : "false");
	for (size_t i = 0; i < list->n_type; i++)
		put_type(next(text, i), (int)list->type[i]);
	for (size_t i = 0; i < list->n_shape; i++)
		put_shape(next(text, i), list->shape[i]);
	for (size_t i = 0; i < list->n_tensor; i++)
		put_shape(next(text, i), list->tensor[i]->tensor_shape);
	for (size_t i = 0; i < list->n_func; i++)
		g_string_append(next(text, i), list->func[i]->name);
}

char *gt_tfproto_attribute_choices(const Tf__AttrValue *value)
{
	if (!value || !value->list)
		return NULL;
	GString *text = g_string_new(NULL);
	put_list(text, value->list);
	return g_string_free(text, FALSE);
}

char *gt_tfproto_attribute_text(const Tf__AttrValue *value)
{
	if (!value)
		return g_strdup("[]"); // Old versions wrote an empty list so.
	GString *text = g_string_new(NULL);
	if (value->has_s) {
		put_bytes(text, value->s);
	} else if (value->has_i) {
		put_number(text, value->i);
	} else if (value->has_f) {
		g_string_append_printf(text, "%g", value->f);
	} else if (value->has_b) {
		g_string_append(text, value->b ? "true" : "false");
	} else if (value->has_type) {
		put_type(text, (int)value->type);
	} else if (value->shape || value->tensor) {
		put_shape(text, value->shape ? value->shape : value->tensor->tensor_shape);
	} else if (value->func) {
		g_string_append(text, value->func->name);
	} else {
		g_string_append_c(text, '[');
		if (value->list)
			put_list(text, value->list);
		g_string_append_c(text, ']');
	}
	// Copy the text to an exact fit, because a graph has many of these strings.
	g_autofree char *oversized = g_string_free(text, FALSE);
	return g_strdup(oversized);
}

const Tf__AttrValue *gt_tfproto_attribute_find(Tf__Attr *const *attributes, size_t count,
					       const char *name)
{
	while (count-- > 0) // In a map, the last entry wins.
		if (g_str_equal(attributes[count]->key, name))
			return attributes[count]->value;
	return NULL;
}
