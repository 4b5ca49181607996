#include "symbolcheck/board/arm64/links.h"

#include "symbolcheck/loader/symbols.h"

enum {
	DATA_RELOCATIONS = 0, /**< Indices of DT_RELA and DT_JMPREL in a DSO's `relocations`. */
	JUMP_SLOTS = 2,
	POINTER_BYTES = 8,
	START_REACH = 24,
	MOST_CONSTRUCTORS = 1 << 20,
};

static struct gt_a64_function function_of(const struct gt_dso *object, const GElf_Rela *relocation)
{
	GElf_Sym symbol;
	if (GELF_R_TYPE(relocation->r_info) == R_AARCH64_RELATIVE)
		return (struct gt_a64_function){ (uint64_t)relocation->r_addend };
	if (!gelf_getsym(object->symbols, (int)GELF_R_SYM(relocation->r_info), &symbol))
		return (struct gt_a64_function){ 0 };
	bool is_own = symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC;
	return (struct gt_a64_function){ is_own ? symbol.st_value : 0,
					 gt_dso_string(object, symbol.st_name) };
}

struct gt_a64_function gt_a64_callee(const struct gt_a64_code *code, uint64_t target)
{
	// An entry loads its slot into x17 in its second instruction, or after BTI in its third.
	uint64_t load =
		target + (gt_a64_at(code, target) == 0xd503245f ? 2 : 1) * (uint64_t)GT_A64_BYTES;
	if ((gt_a64_at(code, load) & 0xffc003ff) != 0xf9400211)
		return (struct gt_a64_function){ target };
	// Linkers list the slots in order.
	Elf_Data *table = code->object->relocations[JUMP_SLOTS].entries;
	uint64_t slot = gt_a64_address_formed(code, load);
	GElf_Rela entry;
	if (gelf_getrela(table, 0, &entry) &&
	    gelf_getrela(table, (int)MIN((slot - entry.r_offset) / POINTER_BYTES, INT_MAX),
			 &entry) &&
	    entry.r_offset == slot)
		return function_of(code->object, &entry);
	return (struct gt_a64_function){ 0 };
}

static uint64_t stored_pointer(const struct gt_dso *object, uint64_t address)
{
	size_t size = 0;
	const uint8_t *bytes = gt_elf_bytes(object->file, &size);
	uint64_t pointer = 0;
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(object->file->elf, i, &segment); i++) {
		uint64_t offset = segment.p_offset + (address - segment.p_vaddr);
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz &&
		    offset < size && size - offset >= sizeof pointer)
			memcpy(&pointer, bytes + offset, sizeof pointer);
	}
	return GUINT64_FROM_LE(pointer);
}

/* Some linkers store a pointer in its place, and some only in its relocation. */
static void add_pointers(const struct gt_dso *object, uint64_t address, uint64_t count,
			 const char *name, GArray *starts)
{
	unsigned first = starts->len, missing = 0;
	for (uint64_t i = 0; i < count; i++) {
		struct gt_a64_function start = {
			stored_pointer(object, address + i * POINTER_BYTES), name
		};
		missing += !start.address;
		g_array_append_val(starts, start);
	}
	GElf_Rela entry;
	for (int i = 0;
	     missing && gelf_getrela(object->relocations[DATA_RELOCATIONS].entries, i, &entry);
	     i++) {
		uint64_t index = (entry.r_offset - address) / POINTER_BYTES;
		if (index < count &&
		    !g_array_index(starts, struct gt_a64_function, first + index).address) {
			g_array_index(starts, struct gt_a64_function, first + index).address =
				function_of(object, &entry).address;
			missing--;
		}
	}
}

static void add_constructors(const struct gt_dso *object, GArray *starts)
{
	GElf_Phdr segment;
	if (!gt_elf_segment(object->file, PT_DYNAMIC, &segment)) {
		GElf_Shdr header;
		if (gt_elf_section(object->file, ".init_array", &header))
			add_pointers(object, header.sh_addr,
				     MIN(header.sh_size / POINTER_BYTES, MOST_CONSTRUCTORS),
				     "a constructor", starts);
		return;
	}
	Elf_Data *dynamic = elf_getdata_rawchunk(object->file->elf, (int64_t)segment.p_offset,
						 segment.p_filesz, ELF_T_DYN);
	uint64_t address = 0, size = 0;
	GElf_Dyn entry;
	for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++) {
		address = entry.d_tag == DT_INIT_ARRAY ? entry.d_un.d_ptr : address;
		size = entry.d_tag == DT_INIT_ARRAYSZ ? entry.d_un.d_val : size;
	}
	add_pointers(object, address, MIN(size / POINTER_BYTES, MOST_CONSTRUCTORS), "a constructor",
		     starts);
}

/* The C library's start code puts main() in x0, with an ADD or by a load from the GOT. */
static void add_main(const struct gt_a64_code *code, GArray *starts)
{
	GElf_Ehdr header;
	if (!gelf_getehdr(code->object->file->elf, &header))
		return;
	uint64_t at = header.e_entry, target;
	for (int i = 0; i < START_REACH; i++) {
		uint32_t opcode = gt_a64_at(code, at);
		uint64_t address = opcode & 31 ? 0 : gt_a64_address_formed(code, at);
		if (address && opcode >> 24 == 0x91)
			g_array_append_vals(starts, &(struct gt_a64_function){ address, "main()" },
					    1);
		else if (address)
			add_pointers(code->object, address, 1, "main()", starts);
		if (address)
			return;
		at = gt_a64_flow_at(code, at, &target) == GT_A64_JUMPS ? target : at + GT_A64_BYTES;
	}
}

static void add_import(const struct gt_dso *object, const char *file_name, GArray *starts)
{
	g_autofree char *name =
		g_strdup_printf("PyInit_%.*s", (int)strcspn(file_name, "."), file_name);
	size_t count = gt_dso_exports(object, name) ? gt_dso_symbol_count(object) : 0;
	GElf_Sym symbol;
	for (size_t i = 0; i < count && gelf_getsym(object->symbols, (int)i, &symbol); i++)
		if (g_strcmp0(gt_dso_string(object, symbol.st_name), name) == 0)
			g_array_append_vals(starts,
					    &(struct gt_a64_function){ symbol.st_value,
								       "its import by Python" },
					    1);
}

GArray *gt_a64_starts(const struct gt_a64_code *code, const char *file_name)
{
	GArray *starts = g_array_new(FALSE, FALSE, sizeof(struct gt_a64_function));
	add_constructors(code->object, starts);
	if (code->object->is_program || (code->object->interpreter && !strstr(file_name, ".so")))
		add_main(code, starts);
	else
		add_import(code->object, file_name, starts);
	return starts;
}

bool gt_a64_has_resolver(const struct gt_dso *object)
{
	GElf_Rela entry;
	for (size_t i = 0; i < G_N_ELEMENTS(object->relocations); i++)
		for (int at = (int)MIN(object->relocations[i].first, INT_MAX);
		     gelf_getrela(object->relocations[i].entries, at, &entry); at++)
			if (GELF_R_TYPE(entry.r_info) == R_AARCH64_IRELATIVE)
				return true;
	GElf_Sym symbol;
	for (size_t i = 0, count = gt_dso_symbol_count(object);
	     i < count && gelf_getsym(object->symbols, (int)i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC && symbol.st_shndx != SHN_UNDEF)
			return true;
	return false;
}

GByteArray *gt_a64_symbols_used(const struct gt_dso *object)
{
	size_t count = gt_dso_symbol_count(object);
	GByteArray *is_used = g_byte_array_new_take(g_malloc0(count), count);
	GElf_Rela entry;
	for (size_t i = 0; i < G_N_ELEMENTS(object->relocations); i++)
		for (int at = (int)MIN(object->relocations[i].first, INT_MAX);
		     gelf_getrela(object->relocations[i].entries, at, &entry); at++)
			if (GELF_R_SYM(entry.r_info) < count)
				is_used->data[GELF_R_SYM(entry.r_info)] = true;
	return is_used;
}
