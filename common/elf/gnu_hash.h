/* The GNU hash table of dynamic symbols, in a file or in a process's memory. It may be damaged. */
#ifndef GT_ELF_GNU_HASH_H
#define GT_ELF_GNU_HASH_H
#include "common/freestanding/layout/peek.h"

struct gt_gnu_hash {
	const struct gt_peek *peek;
	uint32_t bucket_count; /**< 0 if the table cannot be read. */
	uint64_t buckets;      /**< The address of the first bucket. */
	uint64_t chains;       /**< The address that the chain entry of symbol 0 would have. */
};

/** @p pointer_bytes is 4 or 8, by the file's class. @p peek must outlive the result. */
struct gt_gnu_hash gt_gnu_hash_open(const struct gt_peek *peek, uint64_t address,
				    size_t pointer_bytes);

uint32_t gt_gnu_hash_of_name(const char *name);

/** Whether @p accepts returns true for the index of some symbol whose name has @p hash. */
bool gt_gnu_hash_contains(const struct gt_gnu_hash *table, uint32_t hash,
			  bool (*accepts)(size_t index, const void *data), const void *data);

/** The length of the dynamic symbol table, which no header states. */
uint64_t gt_gnu_hash_count_symbols(const struct gt_gnu_hash *table);

#endif
