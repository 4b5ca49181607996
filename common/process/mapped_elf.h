/* Reading a program or library of our own word size from memory, without its file. */
#ifndef GT_PROCESS_MAPPED_ELF_H
#define GT_PROCESS_MAPPED_ELF_H
#include <link.h>

#include "common/elf/file.h"
#include "common/freestanding/layout/peek.h"

enum {
	GT_MOST_SEGMENTS = 64
};

struct gt_mapped_elf {
	uint64_t start, end, bias;
	ElfW(Ehdr) header;
	ElfW(Phdr) segments[GT_MOST_SEGMENTS];
	unsigned count;
};

/** Read the headers at @p start. On failure @p ret has no segments. */
bool gt_mapped_elf_read(const struct gt_peek *peek, uint64_t start, struct gt_mapped_elf *ret);

/** The build id in hex, or NULL. The caller frees it. */
char *gt_mapped_elf_build_id(const struct gt_peek *peek, const struct gt_mapped_elf *loaded);

/**
 * A stand-in for the file, with its unwind tables and exported symbols. NULL if they cannot be
 * read, unless @p is_partial allows that.
 */
struct gt_elf *gt_mapped_elf_rebuild(const struct gt_peek *peek, const struct gt_mapped_elf *loaded,
				     bool is_partial);

#endif
