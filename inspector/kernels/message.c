#include "inspector/kernels/message.h"

#include <stddef.h>
#include <string.h>

#include "inspector/kernels/limits.h"

enum {
	BLOCK_BYTES = 64 << 10
};

struct filter {
	struct gt_bytes file;
	struct gt_wire_out *out;
	gt_message_hook *hook;
	GError **error;
};

static bool refuse(const struct filter *filter, const uint8_t *at, const char *why)
{
	return gt_fail(filter->error, GT_ERROR_FORMAT, "at byte %td: %s", at - filter->file.at,
		       why);
}

static bool filter_message(const struct filter *filter, const ProtobufCMessageDescriptor *type,
			   struct gt_bytes span, unsigned depth);

static bool keep(const struct filter *filter, const ProtobufCFieldDescriptor *declared,
		 const struct gt_wire_field *field, unsigned depth)
{
	bool has_length = field->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
	bool is_message = declared->type == PROTOBUF_C_TYPE_MESSAGE;
	size_t size = is_message ? 0 : (size_t)(field->value.end - field->value.at);
	if (declared->type == PROTOBUF_C_TYPE_BYTES)
		size = MIN(size, GT_MAX_VALUE_BYTES);
	const char *refusal = gt_wire_limit_error(filter->out, size, depth);
	if (field->type != gt_wire_type_of(declared) &&
	    !(has_length && declared->label == PROTOBUF_C_LABEL_REPEATED)) // packed
		refusal = "a field has the wrong type, so the file is damaged";
	if (refusal)
		return refuse(filter, field->value.at, refusal);
	if (!has_length) {
		gt_wire_put_tag(filter->out, field->number, field->type);
		g_byte_array_append(filter->out->bytes, field->value.at, (unsigned)size);
		return true;
	}
	unsigned start = gt_wire_open(filter->out, field->number);
	g_byte_array_append(filter->out->bytes, field->value.at, (unsigned)size);
	if (is_message && !filter_message(filter, declared->descriptor, field->value, depth + 1))
		return false;
	gt_wire_close(filter->out, start);
	return true;
}

static bool filter_message(const struct filter *filter, const ProtobufCMessageDescriptor *type,
			   struct gt_bytes span, unsigned depth)
{
	while (span.at < span.end) {
		const uint8_t *start = span.at;
		struct gt_wire_field field;
		enum gt_wire_status status = gt_wire_next(&span, &field);
		if (status == GT_WIRE_TRUNCATED && depth == 0)
			return gt_fail(filter->error, GT_ERROR_FORMAT,
				       "truncated at byte %td, in a field that begins at byte %td",
				       span.end - filter->file.at, start - filter->file.at);
		if (status != GT_WIRE_FIELD)
			return refuse(filter, start,
				      "no valid field begins, so the file is damaged");
		const ProtobufCFieldDescriptor *declared =
			protobuf_c_message_descriptor_get_field(type, field.number);
		if (!declared || (filter->hook && filter->hook(filter->out, declared, &field)))
			continue;
		if (!keep(filter, declared, &field, depth))
			return false;
	}
	return true;
}

/* A model has some 100,000 small parts that are all freed together, so they share an arena. */
struct arena {
	GPtrArray *blocks;
	uint8_t *next;
	size_t room;
	uint64_t root[]; /**< A copy of the outermost message, by which the arena is found. */
};

static void *allocate(void *data, size_t size)
{
	struct arena *arena = data;
	size = (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
	if (size > arena->room) {
		arena->room = MAX(size, BLOCK_BYTES);
		arena->next = g_malloc(arena->room);
		g_ptr_array_add(arena->blocks, arena->next);
	}
	arena->room -= size;
	arena->next += size;
	return arena->next - size;
}

static void free_nothing(G_GNUC_UNUSED void *data, G_GNUC_UNUSED void *part)
{
}

void *gt_message_unpack(const ProtobufCMessageDescriptor *type, const GByteArray *bytes,
			GError **error)
{
	struct arena *arena = g_malloc0(sizeof *arena + type->sizeof_message);
	arena->blocks = g_ptr_array_new_with_free_func(g_free);
	const ProtobufCMessage *message = protobuf_c_message_unpack(
		type, &(ProtobufCAllocator){ allocate, free_nothing, arena }, bytes->len,
		bytes->data);
	if (message)
		return memcpy(arena->root, message, type->sizeof_message);
	gt_message_free(arena->root);
	gt_fail(error, GT_ERROR_FORMAT, "a list of numbers in it is damaged");
	return NULL;
}

void *gt_message_read(const ProtobufCMessageDescriptor *type, struct gt_bytes bytes,
		      gt_message_hook *hook, GError **error)
{
	g_autoptr(GByteArray) kept = g_byte_array_sized_new(1);
	struct gt_wire_out out = { .bytes = kept };
	if (!filter_message(&(struct filter){ bytes, &out, hook, error }, type, bytes, 0))
		return NULL;
	return gt_message_unpack(type, kept, error);
}

void gt_message_free(void *message)
{
	if (!message)
		return;
	struct arena *arena = (void *)((char *)message - offsetof(struct arena, root));
	g_ptr_array_unref(arena->blocks);
	g_free(arena);
}
