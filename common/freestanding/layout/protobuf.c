#include "common/freestanding/layout/protobuf.h"

#include "common/freestanding/layout/rtti.h"

enum {
	STRING_TAG_BITS = 3,
	MESSAGE_REACH = 256,
	FIRST_FIELD_REACH = 48,
	SPARSEST_TABLE = 64,
};

bool gt_protobuf_string(const struct gt_peek *peek, uint64_t address, struct gt_string *ret)
{
	return gt_string_read(peek, gt_peek_word(peek, address) & ~(uint64_t)STRING_TAG_BITS, ret);
}

uint64_t gt_protobuf_first_string(const struct gt_peek *peek, uint64_t message,
				  struct gt_string *ret)
{
	// A small int, with the upper half of an old pointer in its padding, may point into the
	// heap.
	for (uint64_t at = message + 2 * GT_WORD; at < message + MESSAGE_REACH; at += GT_WORD)
		if ((uint32_t)gt_peek_word(peek, at) > STRING_TAG_BITS &&
		    gt_protobuf_string(peek, at, ret) && ret->text[0])
			return at;
	return 0;
}

/* The field points to its only element, or to {counts, elements...}, perhaps tagged. */
void gt_protobuf_messages(const struct gt_peek *peek, uint64_t message, const char *class,
			  gt_message_visitor visit, void *data)
{
	for (uint64_t at = message + 2 * GT_WORD; at < message + FIRST_FIELD_REACH; at += GT_WORD) {
		uint64_t pointer = gt_peek_word(peek, at) & ~UINT64_C(1), count = 0;
		if (gt_rtti_is_a(peek, pointer, class)) {
			visit(peek, pointer, data);
			return;
		}
		int32_t size = gt_peek_int(peek, pointer);
		for (; (int64_t)count < size && count < GT_MAX_MAP_ENTRIES; count++) {
			uint64_t element = gt_peek_word(peek, pointer + (count + 1) * GT_WORD);
			if (!gt_rtti_is_a(peek, element, class))
				break;
			visit(peek, element, data);
		}
		if (count)
			return;
	}
}

/*
 * Depending on the version, a bucket's node is {next, pair}, {pair, next} or {key, pair *, next}.
 */
static uint64_t read_node(const struct gt_peek *peek, uint64_t node,
			  const struct gt_map_reader *reader, uint64_t *next)
{
	uint64_t size = reader->measure(peek, node);
	if (size) {
		*next = gt_peek_word(peek, node + size);
		return node;
	}
	if (reader->measure(peek, node + GT_WORD)) {
		*next = gt_peek_word(peek, node);
		return node + GT_WORD;
	}
	for (uint64_t key_size = GT_WORD; key_size <= 4 * GT_WORD; key_size *= 4) {
		uint64_t pair = gt_peek_word(peek, node + key_size);
		if (reader->measure(peek, pair)) {
			*next = gt_peek_word(peek, node + key_size + GT_WORD);
			return pair;
		}
	}
	return 0;
}

struct table {
	uint64_t address;
	uint32_t entries, buckets;
};

static bool walk_table(const struct gt_peek *peek, const struct table *table,
		       const struct gt_map_reader *reader, bool visiting)
{
	uint32_t found = 0;
	for (uint32_t bucket = 0; bucket < table->buckets; bucket++) {
		uint64_t node;
		if (!gt_peek_bytes(peek, table->address + bucket * GT_WORD, &node, sizeof node))
			return false;
		while (node) {
			uint64_t pair = read_node(peek, node, reader, &node);
			if (!pair || ++found > table->entries)
				return false;
			if (visiting)
				reader->visit(peek, pair, reader->data);
		}
	}
	return found == table->entries;
}

/* A map starts with its entry and bucket counts, of 4 or 8 bytes; the table follows closely. */
static bool read_map_at(const struct gt_peek *peek, uint64_t address,
			const struct gt_map_reader *reader)
{
	struct table table = { .entries = (uint32_t)gt_peek_int(peek, address),
			       .buckets = (uint32_t)gt_peek_int(peek, address + 4) };
	if (!table.buckets)
		table.buckets = (uint32_t)gt_peek_int(peek, address + GT_WORD);
	if (!table.entries || table.entries > table.buckets || table.entries > GT_MAX_MAP_ENTRIES ||
	    table.buckets > SPARSEST_TABLE * table.entries || (table.buckets & (table.buckets - 1)))
		return false;
	for (uint64_t word = 1; word <= 4; word++) {
		table.address = gt_peek_word(peek, address + word * GT_WORD);
		if (walk_table(peek, &table, reader, false))
			return walk_table(peek, &table, reader, true);
	}
	return false;
}

bool gt_protobuf_map(const struct gt_peek *peek, uint64_t start, uint64_t end,
		     const struct gt_map_reader *reader)
{
	// Before protobuf 3.13 the hash table was a separate allocation.
	for (uint64_t at = start; at < end; at += GT_WORD)
		if (read_map_at(peek, at, reader) ||
		    read_map_at(peek, gt_peek_word(peek, at), reader))
			return true;
	return false;
}
