/* A loaded library together with its file, which alone has the local symbols. */
#ifndef GT_PROBE_LIBRARY_H
#define GT_PROBE_LIBRARY_H
#include <link.h>
#include <stdbool.h>

struct gt_library {
	struct dl_phdr_info loaded;
	const char *file;
	size_t file_size;
};

struct gt_symbols {
	const ElfW(Sym) * entries;
	size_t count;
	const char *names;
	size_t names_size;
};

/** Fails unless the file is the very one that was loaded. */
bool gt_library_open(struct gt_library *library, const struct dl_phdr_info *loaded);
void gt_library_close(struct gt_library *library);

/** @p type is SHT_DYNSYM or SHT_SYMTAB. Empty if there is no such table. */
struct gt_symbols gt_library_symbols(const struct gt_library *library, uint32_t type);

static inline const char *gt_symbol_name(const struct gt_symbols *symbols, size_t index)
{
	uint32_t offset = symbols->entries[index].st_name;
	return offset < symbols->names_size ? symbols->names + offset : "";
}

/** The next table of dynamic relocations, from section @p *index on, or NULL. */
const ElfW(Rela) *
	gt_library_relocations(const struct gt_library *library, unsigned *index, size_t *count);

/** Whether @p address lies in one of its segments that has all of @p flags. */
bool gt_library_holds(const struct gt_library *library, uintptr_t address, uint32_t flags);

/** Of the part that the loader has made read-only after relocating it. */
bool gt_library_protect(const struct gt_library *library, int protection);

#endif
