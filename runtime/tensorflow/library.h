/* A loaded library together with its file, which alone has the local symbols. */
#ifndef GT_TFPROBE_LIBRARY_H
#define GT_TFPROBE_LIBRARY_H
#include <link.h>
#include <stdbool.h>

struct gt_tfprobe_library {
	struct dl_phdr_info loaded;
	const char *file;
	size_t file_size;
};

struct gt_tfprobe_symbols {
	const ElfW(Sym) * entries;
	size_t count;
	const char *names;
	size_t names_size;
};

/** Fails unless the file is the very one that was loaded. */
bool gt_tfprobe_library_open(struct gt_tfprobe_library *library, const struct dl_phdr_info *loaded);
void gt_tfprobe_library_close(struct gt_tfprobe_library *library);

/** @p type is SHT_DYNSYM or SHT_SYMTAB. Empty if there is no such table. */
struct gt_tfprobe_symbols gt_tfprobe_library_symbols(const struct gt_tfprobe_library *library,
						     uint32_t type);

static inline const char *gt_tfprobe_symbol_name(const struct gt_tfprobe_symbols *symbols,
						 size_t index)
{
	uint32_t offset = symbols->entries[index].st_name;
	return offset < symbols->names_size ? symbols->names + offset : "";
}

/** The next table of dynamic relocations, from section @p *index on, or NULL. */
const ElfW(Rela) * gt_tfprobe_library_relocations(const struct gt_tfprobe_library *library,
						  unsigned *index, size_t *count);

/** Whether @p address lies in one of its segments that has all of @p flags. */
bool gt_tfprobe_library_contains(const struct gt_tfprobe_library *library, uintptr_t address,
				 uint32_t flags);

/** Change the protection of the RELRO segment, which the loader made read-only after relocation. */
bool gt_tfprobe_library_protect(const struct gt_tfprobe_library *library, int protection);

#endif
