#include "inspector/decode/cxx/stl.h"
#include "common/freestanding/limits.h"

enum {
	LOWEST_ADDRESS = 1 << 16,
	LARGEST_VECTOR = 1 << 26,
};

bool gt_vector_read(const struct gt_peek *peek, uint64_t address, struct gt_vector *ret)
{
	struct {
		uint64_t first, end, limit;
	} vector;
	*ret = (struct gt_vector){ 0 };
	if (!gt_peek_bytes(peek, address, &vector, sizeof vector) ||
	    vector.first < LOWEST_ADDRESS || vector.first % GT_WORD || vector.end <= vector.first ||
	    vector.limit < vector.end || vector.limit - vector.first > LARGEST_VECTOR)
		return false;
	*ret = (struct gt_vector){ vector.first, vector.end - vector.first };
	return true;
}

/* An unordered map or set links all its nodes in one list. Nobody changes its load factor. */
GArray *gt_hash_table_read(const struct gt_peek *peek, uint64_t address)
{
	struct {
		uint64_t buckets, bucket_count, first, count;
		float load_factor;
	} table;
	if (!gt_peek_bytes(peek, address, &table, sizeof table) || table.load_factor != 1.0F ||
	    table.buckets < LOWEST_ADDRESS || !table.bucket_count ||
	    table.count > GT_MAX_MAP_ENTRIES)
		return NULL;
	g_autoptr(GArray) elements = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	uint64_t node = table.first;
	for (; node && elements->len < table.count; node = gt_peek_word(peek, node))
		gt_address_add(elements, node + GT_WORD);
	return !node && elements->len == table.count ? g_steal_pointer(&elements) : NULL;
}

/* A list is a ring of {next, previous} that passes through the list object itself. */
GArray *gt_list_read(const struct gt_peek *peek, uint64_t address)
{
	g_autoptr(GArray) elements = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	for (uint64_t node = address; elements->len < GT_MAX_MAP_ENTRIES;) {
		uint64_t next = gt_peek_word(peek, node);
		if (next < LOWEST_ADDRESS || gt_peek_word(peek, next + GT_WORD) != node)
			return NULL;
		if (next == address)
			return g_steal_pointer(&elements);
		gt_address_add(elements, next + 2 * GT_WORD);
		node = next;
	}
	return NULL;
}
