#include "symbolcheck/loader/dso.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "symbolcheck/loader/identify.h"

enum {
	MOST_NEEDED = 4096,
	MOST_VERSIONS = 0x8000
};

/* The value of each dynamic tag that we use. */
#ifndef DT_RELR
#define DT_RELR 36 // <elf.h> has it from glibc 2.36 on
#endif

struct tags {
	uint64_t plain[DT_RELR + 1];
	uint64_t gnu_hash, versym, verdef, verneed, relative_count;
};

/* The table at @p address. Most state no size, so with @p size 0 it runs to its segment's end. */
static Elf_Data *table_at(struct gt_dso *object, uint64_t address, uint64_t size, Elf_Type type)
{
	GElf_Phdr segment;
	for (int i = 0; address && gelf_getphdr(object->file->elf, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr, left = segment.p_filesz - offset;
		if (segment.p_type == PT_LOAD && address >= segment.p_vaddr &&
		    offset < segment.p_filesz && size <= left)
			return elf_getdata_rawchunk(object->file->elf,
						    (int64_t)(segment.p_offset + offset),
						    size ? size : left & ~UINT64_C(1), type);
	}
	return NULL;
}

const char *gt_dso_string(const struct gt_dso *object, uint64_t offset)
{
	return offset < object->string_bytes ? object->strings + offset : NULL;
}

static void set_version(struct gt_dso *object, unsigned index, struct gt_symbol_version version)
{
	index %= MOST_VERSIONS;
	if (index >= object->versions->len)
		g_array_set_size(object->versions, index + 1);
	g_array_index(object->versions, struct gt_symbol_version, index) = version;
}

/* Version entries are linked by relative offsets. Returns the next offset, or -1 at the end. */
static int advance(int offset, uint32_t step)
{
	return step && step < 1 << 20 && offset < 1 << 30 ? offset + (int)step : -1;
}

static void read_defined_versions(struct gt_dso *object, Elf_Data *table)
{
	GElf_Verdef entry;
	GElf_Verdaux name;
	for (int at = 0, count = 0; count < MOST_VERSIONS && gelf_getverdef(table, at, &entry);
	     at = advance(at, entry.vd_next), count++)
		if (!(entry.vd_flags & VER_FLG_BASE) &&
		    gelf_getverdaux(table, advance(at, entry.vd_aux), &name))
			set_version(object, entry.vd_ndx,
				    (struct gt_symbol_version){
					    .name = gt_dso_string(object, name.vda_name) });
}

static void read_needed_versions(struct gt_dso *object, Elf_Data *table)
{
	GElf_Verneed file;
	GElf_Vernaux entry;
	int count = 0;
	for (int at = 0; count++ < MOST_VERSIONS && gelf_getverneed(table, at, &file);
	     at = advance(at, file.vn_next))
		for (int next = advance(at, file.vn_aux);
		     count++ < MOST_VERSIONS && gelf_getvernaux(table, next, &entry);
		     next = advance(next, entry.vna_next))
			set_version(
				object, entry.vna_other,
				(struct gt_symbol_version){ gt_dso_string(object, entry.vna_name),
							    gt_dso_string(object, file.vn_file),
							    entry.vna_flags & VER_FLG_WEAK });
}

static void read_tags(struct gt_dso *object, Elf_Data *dynamic, struct tags *tags)
{
	GElf_Dyn entry;
	for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++) {
		uint64_t value = entry.d_un.d_val;
		if (entry.d_tag > 0 && entry.d_tag <= DT_RELR)
			tags->plain[entry.d_tag] = value;
		else if (entry.d_tag == DT_GNU_HASH)
			tags->gnu_hash = value;
		else if (entry.d_tag == DT_VERSYM)
			tags->versym = value;
		else if (entry.d_tag == DT_VERDEF)
			tags->verdef = value;
		else if (entry.d_tag == DT_VERNEED)
			tags->verneed = value;
		else if (entry.d_tag == DT_RELACOUNT || entry.d_tag == DT_RELCOUNT)
			tags->relative_count = value;
		else if (entry.d_tag == DT_FLAGS_1)
			object->flags_1 = value;
	}
}

static bool read_names(struct gt_dso *object, Elf_Data *dynamic)
{
	GElf_Dyn entry;
	for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++) {
		const char *name = gt_dso_string(object, entry.d_un.d_val);
		// A filter does not load without the library that it stands for.
		bool is_needed = entry.d_tag == DT_NEEDED || entry.d_tag == DT_FILTER;
		if (is_needed && (!name || object->needed->len == MOST_NEEDED))
			return false;
		if (is_needed)
			g_ptr_array_add(object->needed, (char *)name);
		else if (entry.d_tag == DT_SONAME)
			object->soname = name;
		else if (entry.d_tag == DT_RPATH)
			object->rpath = name;
		else if (entry.d_tag == DT_RUNPATH)
			object->runpath = name;
	}
	if (object->runpath)
		object->rpath = NULL;
	return true;
}

static bool read_relocations(struct gt_dso *object, const struct tags *tags)
{
	const struct {
		int address, size;
		bool has_addends;
	} kinds[] = {
		{ DT_RELA, DT_RELASZ, true },
		{ DT_REL, DT_RELSZ, false },
		{ DT_JMPREL, DT_PLTRELSZ, tags->plain[DT_PLTREL] == DT_RELA },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (!tags->plain[kinds[i].size])
			continue;
		object->relocations[i] = (struct gt_relocations){
			table_at(object, tags->plain[kinds[i].address], tags->plain[kinds[i].size],
				 kinds[i].has_addends ? ELF_T_RELA : ELF_T_REL),
			kinds[i].address == DT_JMPREL ? 0 : tags->relative_count
		};
		if (!object->relocations[i].entries)
			return false;
	}
	return true;
}

static bool read_dynamic(struct gt_dso *object, const GElf_Phdr *segment)
{
	Elf_Data *dynamic = table_at(object, segment->p_vaddr, segment->p_filesz, ELF_T_DYN);
	struct tags tags = { 0 };
	read_tags(object, dynamic, &tags);
	Elf_Data *strings =
		table_at(object, tags.plain[DT_STRTAB], tags.plain[DT_STRSZ], ELF_T_BYTE);
	if (!strings)
		return false;
	object->strings = strings->d_buf;
	const char *end = memrchr(strings->d_buf, '\0', strings->d_size);
	object->string_bytes = end ? (size_t)(end - object->strings) + 1 : 0;
	object->flags = tags.plain[DT_FLAGS];
	object->has_packed_relocations = tags.plain[DT_RELR];
	object->symbols = table_at(object, tags.plain[DT_SYMTAB], 0, ELF_T_SYM);
	object->symbol_versions = table_at(object, tags.versym, 0, ELF_T_HALF);
	object->gnu_hash = table_at(object, tags.gnu_hash, 0, ELF_T_GNUHASH);
	object->sysv_hash = table_at(object, tags.plain[DT_HASH], 0, ELF_T_WORD);
	read_defined_versions(object, table_at(object, tags.verdef, 0, ELF_T_VDEF));
	read_needed_versions(object, table_at(object, tags.verneed, 0, ELF_T_VNEED));
	return object->symbols && read_names(object, dynamic) && read_relocations(object, &tags);
}

static bool is_whole(struct gt_dso *object, const GElf_Ehdr *header, const char *name,
		     GError **error)
{
	size_t size = 0;
	gt_elf_bytes(object->file, &size);
	uint64_t needed = header->e_phoff + (uint64_t)header->e_phnum * header->e_phentsize;
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(object->file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_filesz)
			needed = MAX(needed,
				     MAX(segment.p_offset + segment.p_filesz, segment.p_filesz));
	return needed <= size ||
	       gt_fail(error, GT_ERROR_FORMAT,
		       "%s is truncated: it has %zu bytes, and its segments end at %" PRIu64, name,
		       size, needed);
}

/* Without PT_GNU_STACK, the loader assumes an executable stack on x86 and 32-bit ARM. */
static bool wants_executable_stack(const struct gt_dso *object)
{
	GElf_Phdr segment;
	uint16_t processor = object->machine.processor;
	return gt_elf_segment(object->file, PT_GNU_STACK, &segment)
		       ? segment.p_flags & PF_X
		       : processor == EM_X86_64 || processor == EM_386 || processor == EM_ARM;
}

/* Each property is a type, a size and a value, padded to 8 bytes. The value has a bit per level. */
static int x86_level_in(const char *properties, size_t size)
{
	uint32_t words[3];
	for (uint64_t at = 0; at + sizeof words <= size;
	     at += 8 + (words[1] + UINT64_C(7)) / 8 * 8) {
		memcpy(words, properties + at, sizeof words);
		if (words[0] == GNU_PROPERTY_X86_ISA_1_NEEDED && words[2] & 0xf)
			return (int)g_bit_storage(words[2] & 0xf);
	}
	return 0;
}

static int x86_level(struct gt_dso *object)
{
	GElf_Phdr segment;
	GElf_Nhdr note;
	size_t name, body;
	Elf_Data *notes = object->machine.processor == EM_X86_64 &&
					  gt_elf_segment(object->file, PT_GNU_PROPERTY, &segment)
				  ? table_at(object, segment.p_vaddr, segment.p_filesz, ELF_T_NHDR8)
				  : NULL;
	return notes && gelf_getnote(notes, 0, &note, &name, &body) &&
			       note.n_type == NT_GNU_PROPERTY_TYPE_0
		       ? x86_level_in((const char *)notes->d_buf + body, note.n_descsz)
		       : 0;
}

static bool read_object(struct gt_dso *object, const char *name, GError **error)
{
	GElf_Ehdr header;
	GElf_Phdr segment;
	if (!gelf_getehdr(object->file->elf, &header))
		return gt_fail(error, GT_ERROR_FORMAT, "%s is truncated inside its ELF header",
			       name);
	if (header.e_type != ET_DYN && header.e_type != ET_EXEC)
		return gt_fail(error, GT_ERROR_FORMAT, "%s is %s, not a shared library", name,
			       header.e_type == ET_REL ? "an object file that was never linked"
						       : "a core file");
	if (header.e_ident[EI_OSABI] != ELFOSABI_SYSV && header.e_ident[EI_OSABI] != ELFOSABI_GNU &&
	    header.e_ident[EI_OSABI] != ELFOSABI_ARM_AEABI)
		return gt_fail(error, GT_ERROR_FORMAT, "%s is for a system other than Linux", name);
	if (!is_whole(object, &header, name, error))
		return false;

	object->machine = gt_elf_machine(object->file);
	object->wants_executable_stack = wants_executable_stack(object);
	object->x86_level = x86_level(object);
	if (gt_elf_segment(object->file, PT_TLS, &segment))
		object->tls_bytes = MIN(segment.p_memsz, UINT32_MAX);
	Elf_Data *interpreter =
		gt_elf_segment(object->file, PT_INTERP, &segment)
			? table_at(object, segment.p_vaddr, segment.p_filesz, ELF_T_BYTE)
			: NULL;
	if (interpreter && memchr(interpreter->d_buf, '\0', interpreter->d_size))
		object->interpreter = interpreter->d_buf;
	object->is_dynamic = gt_elf_segment(object->file, PT_DYNAMIC, &segment);
	if (object->is_dynamic && !segment.p_filesz)
		return gt_fail(error, GT_ERROR_FORMAT, "%s holds only debug information", name);
	if (object->is_dynamic && !read_dynamic(object, &segment))
		return object->needed->len == MOST_NEEDED
			       ? gt_fail(error, GT_ERROR_FORMAT, "%s needs more than %d libraries",
					 name, MOST_NEEDED)
			       : gt_fail(error, GT_ERROR_FORMAT, "%s has a damaged dynamic section",
					 name);
	object->is_program = header.e_type == ET_EXEC || object->flags_1 & DF_1_PIE;
	return true;
}

struct gt_dso *gt_dso_open(const char *path, const char *name, GError **error)
{
	g_autoptr(gt_dso) object = g_rc_box_new0(struct gt_dso);
	object->needed = g_ptr_array_new();
	object->versions = g_array_new(FALSE, TRUE, sizeof(struct gt_symbol_version));
	object->file = gt_elf_open(path, NULL);
	if (!object->file)
		gt_identify_other_file(path, name, error);
	return object->file && read_object(object, name, error) ? g_steal_pointer(&object) : NULL;
}

struct gt_dso *gt_dso_ref(struct gt_dso *object)
{
	return g_rc_box_acquire(object);
}

static void clear(void *data)
{
	struct gt_dso *object = data;
	g_ptr_array_unref(object->needed);
	g_array_unref(object->versions);
	g_clear_pointer(&object->imports.references, g_array_unref);
	g_clear_pointer(&object->imports.static_tls, g_array_unref);
	g_clear_pointer(&object->undefined, g_array_unref);
	gt_elf_free(object->file);
}

void gt_dso_unref(struct gt_dso *object)
{
	if (object)
		g_rc_box_release_full(object, clear);
}

void gt_dso_release_pages(const struct gt_dso *object)
{
	size_t size = 0;
	const uint8_t *bytes = gt_elf_bytes(object->file, &size);
	// If libelf read the file into the heap, the address is unaligned and this call fails.
	if (bytes)
		madvise((void *)bytes, size, MADV_DONTNEED);
}
