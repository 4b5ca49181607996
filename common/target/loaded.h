/* What a program or library tells of itself in memory, with no file. Of our own word size only. */
#ifndef GT_LOADED_H
#define GT_LOADED_H
#include <link.h>

#include "common/elf/file.h"
#include "common/layout/peek.h"

enum {
	GT_MOST_SEGMENTS = 64
};

struct gt_loaded {
	uint64_t start, end, bias;
	ElfW(Ehdr) header;
	ElfW(Phdr) segments[GT_MOST_SEGMENTS];
	unsigned count;
};

/** The headers at @p start. On failure @p ret is blank. */
bool gt_loaded_read(const struct gt_peek *peek, uint64_t start, struct gt_loaded *ret);

/** In hex, or NULL. The caller frees it. */
char *gt_loaded_build_id(const struct gt_peek *peek, const struct gt_loaded *loaded);

/**
 * A stand-in for the file, with its unwind tables and exported symbols. NULL if they cannot be
 * read, unless it @p is_partial.
 */
struct gt_elf *gt_loaded_rebuild(const struct gt_peek *peek, const struct gt_loaded *loaded,
				 bool is_partial);

#endif
