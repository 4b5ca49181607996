/*
 * The kernels that are registered. An entry of the registry is {"OP:DEVICE:LABEL", KernelDef,
 * class name, factory}, which no other KernelDef has around it.
 */
#include <string.h>

#include "common/freestanding/glob.h"
#include "common/freestanding/layout/protobuf.h"
#include "common/freestanding/layout/rtti.h"
#include "common/freestanding/tensorflow/types.h"
#include "inspector/frameworks/tensorflow/decoder.h"

#define DEFINITION_REACH (32 * GT_WORD)
#define LIST_REACH (24 * GT_WORD)
#define ATTR_VALUE_UNION (2 * GT_WORD)
enum {
	MOST_TYPES = 64,
	LARGEST_TYPE = 255,
	MOST_INLINE_TYPES = 2,
	NOT_INLINE = 4,
};

static char *name_types(const struct gt_peek *peek, uint64_t types, int32_t count)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (int32_t i = 0; i < count && count <= MOST_TYPES; i++) {
		char name[32];
		int32_t type = gt_peek_int(peek, types + (uint64_t)i * sizeof type);
		if (type <= 0 || type > LARGEST_TYPE)
			return NULL;
		gt_tf_type_name(type, name, sizeof name);
		g_string_append_printf(text, "%s%s", i ? "|" : "", name);
	}
	return text->len ? g_strdup(text->str) : NULL;
}

/*
 * A RepeatedField has been {size, capacity, elements}, at first with an arena before the elements.
 * Since protobuf 27 it is {size, two elements} or {tagged elements, size, capacity}.
 */
static char *read_types_at(const struct gt_peek *peek, uint64_t field)
{
	uint64_t first = gt_peek_word(peek, field), second = gt_peek_word(peek, field + GT_WORD);
	if (first <= MOST_INLINE_TYPES)
		return name_types(peek, field + GT_WORD, (int32_t)first);
	if ((uint32_t)first <= first >> 32 && first >> 32 <= UINT64_C(4) * MOST_TYPES)
		return name_types(peek, second + (gt_peek_word(peek, second) ? 0 : GT_WORD),
				  (int32_t)first);
	return first % GT_WORD == NOT_INLINE ? name_types(peek, first - NOT_INLINE, (int32_t)second)
					     : NULL;
}

/* An AttrConstraint has {name, allowed values}. Of all the lists in those, one is not empty. */
static void add_constraint(const struct gt_peek *peek, uint64_t message, void *kernel)
{
	struct gt_string name;
	uint64_t field = gt_protobuf_first_string(peek, message, &name);
	uint64_t list = gt_peek_word(peek, gt_peek_word(peek, field + GT_WORD) + ATTR_VALUE_UNION);
	char *types = NULL;
	for (uint64_t at = list + 2 * GT_WORD; !types && at < list + LIST_REACH; at += GT_WORD)
		types = read_types_at(peek, at);
	struct gt_attribute *constraint = gt_kernel_add_attribute(kernel);
	constraint->name = g_strdup(field ? name.text : GT_ANY_VALUE);
	constraint->value = types ? types : g_strdup(GT_ANY_VALUE);
}

static char **read_key(const struct gt_peek *peek, uint64_t definition)
{
	struct gt_string key;
	for (size_t size = 4 * GT_WORD; size >= GT_WORD; size /= 4)
		if (gt_string_read(peek, definition - size, &key) && key.footprint == size &&
		    GT_MATCHES(key.text, "?*:?*:*"))
			return g_strsplit(key.text, ":", 3);
	return NULL;
}

static char *read_class_name(struct gt_tf_decoder *decoder, uint64_t definition)
{
	struct gt_string name;
	for (uint64_t at = definition + 4 * GT_WORD; at < definition + DEFINITION_REACH;
	     at += GT_WORD)
		if (gt_string_read(decoder->peek, at, &name) && name.text[0] &&
		    gt_tf_kind_of(decoder, gt_tf_word(decoder, at + name.footprint)) ==
			    GT_TF_KERNEL_FACTORY)
			return g_strdup(name.text);
	return NULL;
}

void gt_tf_decode_registry(struct gt_tf_decoder *decoder)
{
	const GArray *definitions = decoder->objects[GT_TF_KERNEL_DEF];
	for (unsigned i = 0; i < definitions->len; i++) {
		uint64_t definition = gt_tf_address_at(definitions, i);
		g_auto(GStrv) key = read_key(decoder->peek, definition);
		char *name = key ? read_class_name(decoder, definition) : NULL;
		if (!name)
			continue;
		struct gt_kernel *kernel = gt_process_add_kernel(decoder->look->process);
		kernel->name = name;
		kernel->op = g_strdup(key[0]);
		kernel->device = g_strdup(key[1]);
		kernel->label = *key[2] ? g_strdup(key[2]) : NULL;
		gt_protobuf_messages(decoder->peek, definition,
				     "N10tensorflow24KernelDef_AttrConstraintE", add_constraint,
				     kernel);
	}
}
