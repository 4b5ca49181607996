#include "common/freestanding/tensorflow/kernel.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/freestanding/layout/protobuf.h"
#include "common/freestanding/layout/rtti.h"
#include "common/freestanding/tensorflow/types.h"

#define NODE_DEF "N10tensorflow7NodeDefE"
#define ATTR_VALUE "N10tensorflow9AttrValueE"
#define ATTR_VALUE_SIZE (4 * GT_WORD)

/* Field numbers in attr_value.proto. */
enum {
	ATTR_STRING = 2,
	ATTR_INT = 3,
	ATTR_BOOL = 5,
	ATTR_TYPE = 6,
	ATTR_FUNCTION = 10
};

bool gt_tf_is_kernel(const struct gt_peek *peek, uint64_t object)
{
	return gt_rtti_is_a(peek, object, "N10tensorflow8OpKernelE");
}

static bool read_names(const struct gt_peek *peek, uint64_t field, struct gt_tf_node_def *ret)
{
	return gt_protobuf_string(peek, field, &ret->name) && ret->name.text[0] &&
	       gt_protobuf_string(peek, field + GT_WORD, &ret->op) && ret->op.text[0];
}

static bool learn(const struct gt_peek *peek, uint64_t kernel, struct gt_tf_kernel_layout *ret)
{
	struct gt_tf_node_def names;
	for (uint64_t properties = GT_WORD; properties < 8 * GT_WORD; properties += GT_WORD) {
		uint64_t holder = gt_peek_word(peek, kernel + properties);
		for (uint64_t def = 0; def < 4 * GT_WORD; def += GT_WORD) {
			if (!gt_rtti_is_a(peek, holder + def, NODE_DEF))
				continue;
			for (uint64_t name = 2 * GT_WORD; name < 32 * GT_WORD; name += GT_WORD)
				if (read_names(peek, holder + def + name, &names)) {
					*ret = (struct gt_tf_kernel_layout){ properties, def,
									     name };
					return true;
				}
		}
	}
	return false;
}

bool gt_tf_kernel_node_def(const struct gt_peek *peek, struct gt_tf_kernel_layout *layout,
			   uint64_t kernel, struct gt_tf_node_def *ret)
{
	if (!layout->name && !learn(peek, kernel, layout))
		return false;
	ret->address = gt_peek_word(peek, kernel + layout->properties) + layout->node_def;
	return read_names(peek, ret->address + layout->name, ret);
}

static uint64_t measure_attribute(const struct gt_peek *peek, uint64_t pair)
{
	struct gt_string key;
	if (!gt_string_read(peek, pair, &key) || !key.text[0] ||
	    !gt_rtti_is_a(peek, pair + key.footprint, ATTR_VALUE))
		return 0;
	return key.footprint + ATTR_VALUE_SIZE;
}

/* An AttrValue is {vptr, metadata, the oneof's union, cached size, the oneof's case}. */
static bool format_value(const struct gt_peek *peek, uint64_t value, struct gt_string *ret)
{
	uint64_t field = value + 2 * GT_WORD, word = gt_peek_word(peek, field);
	switch (gt_peek_int(peek, value + 3 * GT_WORD + 4)) {
	case ATTR_STRING:
		return gt_protobuf_string(peek, field, ret);
	case ATTR_FUNCTION:
		return gt_protobuf_first_string(peek, word, ret) != 0;
	case ATTR_INT:
		return snprintf(ret->text, sizeof ret->text, "%" PRId64, (int64_t)word) > 0;
	case ATTR_TYPE:
		gt_tf_type_name((int32_t)word, ret->text, sizeof ret->text);
		return true;
	case ATTR_BOOL:
		return snprintf(ret->text, sizeof ret->text, (uint8_t)word ? "true" : "false") > 0;
	default:
		return false;
	}
}

struct attribute_visitor {
	void (*visit)(const char *name, const char *value, void *data);
	void *data;
};

static void visit_attribute(const struct gt_peek *peek, uint64_t pair, void *data)
{
	const struct attribute_visitor *visitor = data;
	struct gt_string key, value;
	if (gt_string_read(peek, pair, &key) && format_value(peek, pair + key.footprint, &value))
		visitor->visit(key.text, value.text, visitor->data);
}

bool gt_tf_kernel_attributes(const struct gt_peek *peek, const struct gt_tf_kernel_layout *layout,
			     uint64_t node_def,
			     void (*visit)(const char *name, const char *value, void *data),
			     void *data)
{
	struct attribute_visitor visitor = { visit, data };
	struct gt_map_reader reader = { measure_attribute, visit_attribute, &visitor };
	return gt_protobuf_map(peek, node_def + 2 * GT_WORD, node_def + layout->name, &reader);
}
