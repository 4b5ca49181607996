#include "common/elf/gnu_hash.h"

enum {
	ENDS_CHAIN = 1, /**< The lowest bit of a chain entry. The other bits are the name's hash. */
	LONGEST_CHAIN = 1 << 16,
	MOST_BUCKETS = 1 << 24,
};

struct gt_gnu_hash gt_gnu_hash_open(const struct gt_peek *peek, uint64_t address,
				    size_t pointer_bytes)
{
	struct {
		uint32_t bucket_count, first_symbol, filter_words, shift;
	} header;
	struct gt_gnu_hash table = { .peek = peek };
	if (!gt_peek_bytes(peek, address, &header, sizeof header) ||
	    header.bucket_count > MOST_BUCKETS)
		return table;
	table.buckets = address + sizeof header + (uint64_t)header.filter_words * pointer_bytes;
	uint64_t end = table.buckets + UINT64_C(4) * header.bucket_count;
	table.chains = end - UINT64_C(4) * header.first_symbol;
	uint32_t last_bucket;
	if (gt_peek_bytes(peek, end - sizeof last_bucket, &last_bucket, sizeof last_bucket))
		table.bucket_count = header.bucket_count;
	return table;
}

uint32_t gt_gnu_hash_of_name(const char *name)
{
	uint32_t hash = 5381;
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	return hash;
}

/* Returns the index of the bucket's first symbol, or 0 if the bucket is empty. */
static uint64_t bucket_at(const struct gt_gnu_hash *table, uint64_t bucket)
{
	return gt_peek_number(table->peek, table->buckets + 4 * bucket, 4);
}

/* An entry that cannot be read ends its chain. */
static uint32_t chain_entry(const struct gt_gnu_hash *table, uint64_t index)
{
	uint32_t entry;
	return gt_peek_bytes(table->peek, table->chains + 4 * index, &entry, sizeof entry)
		       ? entry
		       : ENDS_CHAIN;
}

bool gt_gnu_hash_contains(const struct gt_gnu_hash *table, uint32_t hash,
			  bool (*accepts)(size_t index, const void *data), const void *data)
{
	uint64_t first = table->bucket_count ? bucket_at(table, hash % table->bucket_count) : 0;
	for (uint64_t index = first; first && index < first + LONGEST_CHAIN; index++) {
		uint32_t entry = chain_entry(table, index);
		if ((entry | ENDS_CHAIN) == (hash | ENDS_CHAIN) && accepts((size_t)index, data))
			return true;
		if (entry & ENDS_CHAIN)
			break;
	}
	return false;
}

/* Symbols are sorted by bucket, so the last one ends the chain of the last bucket in use. */
uint64_t gt_gnu_hash_count_symbols(const struct gt_gnu_hash *table)
{
	uint64_t first = 0;
	for (uint32_t bucket = table->bucket_count; bucket > 0 && !first; bucket--)
		first = bucket_at(table, bucket - 1);
	uint64_t last = first;
	while (first && last < first + LONGEST_CHAIN && !(chain_entry(table, last) & ENDS_CHAIN))
		last++;
	return last + 1;
}
