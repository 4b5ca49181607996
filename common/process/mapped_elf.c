#include "common/process/mapped_elf.h"

#include <dwarf.h>
#include <string.h>

#include "common/elf/gnu_hash.h"

enum {
	LONGEST_BUILD_ID = 64,
	MOST_NOTE_BYTES = 4096,
	MOST_DYNAMIC_ENTRIES = 4096,
	MOST_SYMBOLS = 1 << 24,
	LARGEST_REBUILT_FILE = 2000 << 20,
};

static const ElfW(Phdr) * find_segment(const struct gt_mapped_elf *loaded, uint32_t type)
{
	for (unsigned i = 0; i < loaded->count; i++)
		if (loaded->segments[i].p_type == type)
			return &loaded->segments[i];
	return NULL;
}

bool gt_mapped_elf_read(const struct gt_peek *peek, uint64_t start, struct gt_mapped_elf *ret)
{
	struct gt_mapped_elf loaded = { .start = start };
	const ElfW(Ehdr) *header = &loaded.header;
	*ret = loaded;
	if (!gt_peek_bytes(peek, start, &loaded.header, sizeof *header) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phentsize != sizeof *loaded.segments || header->e_phnum > GT_MOST_SEGMENTS ||
	    !gt_peek_bytes(peek, start + header->e_phoff, loaded.segments,
			   header->e_phnum * sizeof *loaded.segments))
		return false;
	loaded.count = header->e_phnum;
	const ElfW(Phdr) *first = find_segment(&loaded, PT_LOAD);
	if (!first)
		return false;
	loaded.bias = start - (first->p_vaddr - first->p_offset);
	for (const ElfW(Phdr) *each = first; each < loaded.segments + loaded.count; each++)
		if (each->p_type == PT_LOAD)
			loaded.end = loaded.bias + each->p_vaddr + each->p_memsz;
	*ret = loaded;
	return true;
}

static char *build_id_in(const struct gt_peek *peek, uint64_t at, uint64_t size, uint64_t alignment)
{
	struct {
		ElfW(Nhdr) header;
		char name[sizeof "GNU"];
	} note;
	uint8_t id[LONGEST_BUILD_ID];
	for (uint64_t done = 0;
	     done < size && gt_peek_bytes(peek, at + done, &note, sizeof note);) {
		size_t length = MIN(note.header.n_descsz, sizeof id);
		if (note.header.n_type == NT_GNU_BUILD_ID && length &&
		    memcmp(note.name, "GNU", sizeof note.name) == 0 &&
		    gt_peek_bytes(peek, at + done + sizeof note, id, length))
			return gt_elf_format_build_id(id, length);
		done = (done + sizeof note.header + note.header.n_namesz + alignment - 1) &
		       -alignment;
		done = (done + note.header.n_descsz + alignment - 1) & -alignment;
	}
	return NULL;
}

char *gt_mapped_elf_build_id(const struct gt_peek *peek, const struct gt_mapped_elf *loaded)
{
	char *id = NULL;
	for (const ElfW(Phdr) *each = loaded->segments;
	     !id && each < loaded->segments + loaded->count; each++)
		if (each->p_type == PT_NOTE)
			id = build_id_in(peek, loaded->bias + each->p_vaddr,
					 MIN(each->p_filesz, MOST_NOTE_BYTES),
					 each->p_align == 8 ? 8 : 4);
	return id;
}

/* A file being rebuilt. Only the parts that we use are copied, each to its offset in the file. */
struct copy {
	const struct gt_peek *peek;
	const struct gt_mapped_elf *loaded;
	uint8_t *bytes;
	uint64_t size;
};

/* Copy up to @p most bytes, within one segment. Returns their offset in the file, or 0. */
static uint64_t copy_range(const struct copy *copy, uint64_t address, uint64_t most)
{
	const struct gt_mapped_elf *loaded = copy->loaded;
	for (const ElfW(Phdr) *each = loaded->segments; each < loaded->segments + loaded->count;
	     each++) {
		uint64_t skipped = address - loaded->bias - each->p_vaddr;
		if (each->p_type == PT_LOAD && skipped < each->p_filesz &&
		    gt_peek_bytes(copy->peek, address, copy->bytes + each->p_offset + skipped,
				  MIN(most, each->p_filesz - skipped)))
			return each->p_offset + skipped;
	}
	return 0;
}

static bool copy_unwind_tables(const struct copy *copy)
{
	const ElfW(Phdr) *index = find_segment(copy->loaded, PT_GNU_EH_FRAME);
	uint64_t at = index ? copy->loaded->bias + index->p_vaddr : 0;
	return index &&
	       gt_peek_number(copy->peek, at + 1, 1) == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
	       copy_range(copy, at, index->p_filesz) &&
	       copy_range(copy, at + 4 + (uint64_t)(int64_t)gt_peek_int(copy->peek, at + 4),
			  copy->size);
}

static uint64_t dynamic_value(const struct copy *copy, int64_t tag)
{
	const ElfW(Phdr) *table = find_segment(copy->loaded, PT_DYNAMIC);
	ElfW(Dyn) entry;
	for (size_t i = 0;
	     table && i < MOST_DYNAMIC_ENTRIES &&
	     gt_peek_bytes(copy->peek, copy->loaded->bias + table->p_vaddr + i * sizeof entry,
			   &entry, sizeof entry) &&
	     entry.d_tag != DT_NULL;
	     i++)
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	return 0;
}

static uint64_t count_symbols(const struct copy *copy)
{
	uint64_t address = dynamic_value(copy, DT_GNU_HASH);
	if (!address)
		return gt_peek_number(copy->peek, dynamic_value(copy, DT_HASH) + 4, 4);
	struct gt_gnu_hash table = gt_gnu_hash_open(copy->peek, address, sizeof(long));
	return gt_gnu_hash_count_symbols(&table);
}

/* Section headers are not loaded, so the few that libelf needs are made up. */
struct sections {
	ElfW(Shdr) none, symbols, strings, names;
	char text[sizeof "\0.dynsym"];
};

static void add_sections(const struct copy *copy)
{
	uint64_t symbol_bytes = MIN(count_symbols(copy), MOST_SYMBOLS) * sizeof(ElfW(Sym));
	uint64_t string_bytes = dynamic_value(copy, DT_STRSZ);
	uint64_t symbols = copy_range(copy, dynamic_value(copy, DT_SYMTAB), symbol_bytes);
	uint64_t strings = copy_range(copy, dynamic_value(copy, DT_STRTAB), string_bytes);
	struct sections sections = {
		.symbols = { .sh_name = 1,
			     .sh_type = SHT_DYNSYM,
			     .sh_offset = symbols,
			     .sh_size = symbols && strings ? symbol_bytes : 0,
			     .sh_link = 2,
			     .sh_entsize = sizeof(ElfW(Sym)) },
		.strings = { .sh_type = SHT_STRTAB, .sh_offset = strings, .sh_size = string_bytes },
		.names = { .sh_type = SHT_STRTAB,
			   .sh_offset = copy->size + offsetof(struct sections, text),
			   .sh_size = sizeof sections.text },
		.text = "\0.dynsym",
	};
	ElfW(Ehdr) header = copy->loaded->header;
	header.e_shoff = copy->size;
	header.e_shentsize = sizeof sections.none;
	header.e_shnum = 4;
	header.e_shstrndx = 3;
	memcpy(copy->bytes, &header, sizeof header);
	memcpy(copy->bytes + copy->size, &sections, sizeof sections);
}

struct gt_elf *gt_mapped_elf_rebuild(const struct gt_peek *peek, const struct gt_mapped_elf *loaded,
				     bool is_partial)
{
	struct copy copy = { peek, loaded, NULL, sizeof loaded->header };
	for (const ElfW(Phdr) *each = loaded->segments; each < loaded->segments + loaded->count;
	     each++) {
		if (each->p_type != PT_LOAD)
			continue;
		if (each->p_offset > LARGEST_REBUILT_FILE ||
		    each->p_filesz > LARGEST_REBUILT_FILE - each->p_offset)
			return NULL;
		copy.size = MAX(copy.size, each->p_offset + each->p_filesz);
	}
	copy.size += -copy.size % sizeof(long);
	g_autofree uint8_t *bytes = copy.bytes = g_try_malloc0(copy.size + sizeof(struct sections));
	if (!bytes || (!copy_unwind_tables(&copy) && !is_partial))
		return NULL;
	copy_range(&copy, loaded->start + loaded->header.e_phoff,
		   loaded->count * sizeof *loaded->segments);
	add_sections(&copy);
	return gt_elf_from_memory(g_steal_pointer(&bytes), copy.size + sizeof(struct sections));
}
