/* An ELF file, opened for its symbols and unwind tables. Addresses are the file's own. */
#ifndef GT_ELF_FILE_H
#define GT_ELF_FILE_H
#include <elfutils/libdw.h>
#include <gelf.h>

#include "common/base/base.h"
#include "common/base/error.h"

struct gt_elf {
	Elf *elf;
	Dwarf_CFI *cfi;
	void *buffer;
	uint64_t inode; /**< 0 if it was not read from a file. */
};

struct gt_elf *gt_elf_open(const char *path, GError **error);

/** Takes ownership of @p buffer, which came from g_malloc(). NULL if it is not ELF. */
struct gt_elf *gt_elf_from_memory(void *buffer, size_t size);
void gt_elf_free(struct gt_elf *file);

/** The whole file. Valid until it is freed. */
const uint8_t *gt_elf_bytes(struct gt_elf *file, size_t *size);
bool gt_elf_segment(struct gt_elf *file, uint32_t type, GElf_Phdr *ret);
Elf_Scn *gt_elf_section(struct gt_elf *file, const char *name, GElf_Shdr *ret);

/** The build id in hex, or NULL. The caller frees it. */
char *gt_elf_build_id(struct gt_elf *file);
char *gt_elf_format_build_id(const uint8_t *id, size_t length);

/** Whether the file has more than the exported symbols. */
bool gt_elf_has_all_symbols(struct gt_elf *file);

/** Unwind rules at @p address, or NULL. The caller frees them with free(). */
Dwarf_Frame *gt_elf_unwind_rules(struct gt_elf *file, uint64_t address);

/** .eh_frame_hdr, the sorted index of a file's unwind rules. */
struct gt_elf_frame_index {
	uint64_t address, entries_address;
	uint32_t count; /**< Each entry is two 32-bit offsets from the index: a function and its
			   rules. */

	/** The file's bytes for the segment that holds the index and, as a rule, .eh_frame too. */
	const uint8_t *segment;
	uint64_t segment_address, segment_size;
};

/** False if the file has no index, or one that is damaged or in an unusual encoding. */
bool gt_elf_frame_index(struct gt_elf *file, struct gt_elf_frame_index *ret);

/** Where the function around @p address starts, by the unwind index; 0 if unknown. */
uint64_t gt_elf_function_start(struct gt_elf *file, uint64_t address);

#endif
