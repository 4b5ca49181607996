#include "symbolcheck/loader/symbols.h"

#include <limits.h>
#include <string.h>

#include "common/elf/gnu_hash.h"

enum {
	VERSION_IS_HIDDEN = 0x8000,
	FIRST_LATER_VERSION = 3, /**< After local, global, and the library's oldest. */
	LONGEST_CHAIN = 1 << 16,
};

struct gt_reference gt_reference_to(const char *name)
{
	return (struct gt_reference){ .name = name, .hash = gt_gnu_hash_of_name(name) };
}

static const char *symbol_at(const struct gt_dso *object, size_t index, GElf_Sym *ret)
{
	return index < INT_MAX && gelf_getsym(object->symbols, (int)index, ret)
		       ? gt_dso_string(object, ret->st_name)
		       : NULL;
}

static const struct gt_symbol_version *version_at(const struct gt_dso *object, size_t index,
						  GElf_Versym *ret)
{
	*ret = 0;
	gelf_getversym(object->symbol_versions, (int)index, ret);
	unsigned number = *ret & ~VERSION_IS_HIDDEN;
	const struct gt_symbol_version *version =
		number < object->versions->len
			? &g_array_index(object->versions, struct gt_symbol_version, number)
			: NULL;
	return version && version->name ? version : NULL;
}

const char *gt_dso_export_at(const struct gt_dso *object, size_t index)
{
	GElf_Sym symbol;
	const char *name = symbol_at(object, index, &symbol);
	bool is_export = name && symbol.st_shndx != SHN_UNDEF &&
			 GELF_ST_BIND(symbol.st_info) != STB_LOCAL &&
			 (GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT ||
			  GELF_ST_VISIBILITY(symbol.st_other) == STV_PROTECTED);
	return is_export ? name : NULL;
}

static bool satisfies(const struct gt_dso *object, size_t index,
		      const struct gt_reference *reference)
{
	if (g_strcmp0(gt_dso_export_at(object, index), reference->name) != 0)
		return false;
	GElf_Versym number;
	const struct gt_symbol_version *version = version_at(object, index, &number);
	bool is_hidden = number & VERSION_IS_HIDDEN;
	if (!reference->version)
		return !is_hidden || (number & ~VERSION_IS_HIDDEN) < FIRST_LATER_VERSION;
	return version ? g_str_equal(version->name, reference->version->name) : !is_hidden;
}

/* Past the table, a value that ends a chain. */
static uint32_t word_at(const Elf_Data *table, uint64_t index)
{
	uint32_t word = 1;
	if (index < table->d_size / sizeof word)
		memcpy(&word, (const char *)table->d_buf + index * sizeof word, sizeof word);
	return word;
}

static bool read_table(void *context, uint64_t offset, void *out, size_t size)
{
	const Elf_Data *table = context;
	if (offset > table->d_size || size > table->d_size - offset)
		return false;
	memcpy(out, (const char *)table->d_buf + offset, size);
	return true;
}

static size_t pointer_bytes(const struct gt_dso *object)
{
	return object->machine.class == ELFCLASS64 ? 8 : 4;
}

struct lookup {
	const struct gt_dso *object;
	const struct gt_reference *reference;
};

static bool satisfies_lookup(size_t index, const void *data)
{
	const struct lookup *lookup = data;
	return satisfies(lookup->object, index, lookup->reference);
}

/* The table's Bloom filter rules out most names. Its words are read in halves. */
static bool passes_filter(const struct gt_dso *object, uint32_t hash)
{
	const Elf_Data *table = object->gnu_hash;
	uint32_t words = word_at(table, 2), second = hash >> (word_at(table, 3) & 31);
	if (object->machine.class != ELFCLASS64 || G_BYTE_ORDER != G_LITTLE_ENDIAN)
		return true;
	uint64_t first_half = 4 + UINT64_C(2) * (hash / 64 & (words - 1));
	return word_at(table, first_half + (hash / 32 & 1)) >> (hash & 31) &
	       word_at(table, first_half + (second / 32 & 1)) >> (second & 31) & 1;
}

static bool is_in_gnu_table(const struct gt_dso *object, const struct gt_reference *reference)
{
	const struct gt_peek peek = { read_table, object->gnu_hash };
	struct gt_gnu_hash table = gt_gnu_hash_open(&peek, 0, pointer_bytes(object));
	return gt_gnu_hash_contains(&table, reference->hash, satisfies_lookup,
				    &(struct lookup){ object, reference });
}

static bool is_in_sysv_table(const struct gt_dso *object, const struct gt_reference *reference)
{
	const Elf_Data *data = object->sysv_hash;
	uint64_t buckets = word_at(data, 0);
	uint32_t index = buckets ? word_at(data, 2 + elf_hash(reference->name) % buckets) : 0;
	// A damaged chain may loop, which Brent's algorithm detects by coming back to `mark`.
	for (uint32_t steps = 0, mark = 0; index && index != mark && steps < LONGEST_CHAIN;
	     steps++) {
		if (satisfies(object, index, reference))
			return true;
		mark = steps & (steps - 1) ? mark : index;
		index = word_at(data, 2 + buckets + index);
	}
	return false;
}

bool gt_dso_provides(const struct gt_dso *object, const struct gt_reference *reference)
{
	if (object->gnu_hash)
		return passes_filter(object, reference->hash) && is_in_gnu_table(object, reference);
	return object->sysv_hash && is_in_sysv_table(object, reference);
}

bool gt_dso_exports(const struct gt_dso *object, const char *name)
{
	struct gt_reference reference = gt_reference_to(name);
	return gt_dso_provides(object, &reference);
}

static size_t most_symbols(const struct gt_dso *object)
{
	return object->symbols ? object->symbols->d_size / sizeof(Elf32_Sym) : 0;
}

size_t gt_dso_symbol_count(const struct gt_dso *object)
{
	if (!object->gnu_hash)
		return object->sysv_hash ? MIN(word_at(object->sysv_hash, 1), most_symbols(object))
					 : 0;
	const struct gt_peek peek = { read_table, object->gnu_hash };
	struct gt_gnu_hash table = gt_gnu_hash_open(&peek, 0, pointer_bytes(object));
	return MIN(gt_gnu_hash_count_symbols(&table), most_symbols(object));
}

bool gt_dso_defines_version(const struct gt_dso *object, const char *name)
{
	bool has_any = false;
	for (unsigned i = 0; i < object->versions->len; i++) {
		const struct gt_symbol_version *version =
			&g_array_index(object->versions, struct gt_symbol_version, i);
		if (version->name && !version->file && g_str_equal(version->name, name))
			return true;
		has_any |= version->name && !version->file;
	}
	return !has_any; // The loader only warns about a library that has no versions.
}

/* DF_STATIC_TLS should say so, but the arm64 linker leaves it out. */
static bool needs_static_tls(uint16_t processor, uint64_t type)
{
	return (processor == EM_X86_64 && type == R_X86_64_TPOFF64) ||
	       (processor == EM_386 && (type == R_386_TLS_TPOFF || type == R_386_TLS_TPOFF32)) ||
	       (processor == EM_AARCH64 && type == R_AARCH64_TLS_TPREL) ||
	       (processor == EM_ARM && type == R_ARM_TLS_TPOFF32) ||
	       (processor == EM_PPC64 && type == R_PPC64_TPREL64) ||
	       (processor == EM_S390 && type == R_390_TLS_TPOFF) ||
	       (processor == EM_RISCV && type == R_RISCV_TLS_TPREL64);
}

static bool is_tls_descriptor(uint16_t processor, uint64_t type)
{
	return (processor == EM_AARCH64 && type == R_AARCH64_TLSDESC) ||
	       (processor == EM_ARM && type == R_ARM_TLS_DESC) ||
	       (processor == EM_X86_64 && type == R_X86_64_TLSDESC) ||
	       (processor == EM_386 && type == R_386_TLS_DESC);
}

static bool relocation_at(Elf_Data *table, size_t index, uint64_t *info)
{
	GElf_Rela with_addend = { 0 };
	GElf_Rel plain = { 0 };
	bool exists = index < INT_MAX && table &&
		      (table->d_type == ELF_T_RELA ? !!gelf_getrela(table, (int)index, &with_addend)
						   : !!gelf_getrel(table, (int)index, &plain));
	*info = with_addend.r_info | plain.r_info;
	return exists;
}

static bool import_at(const struct gt_dso *object, size_t index, struct gt_reference *ret)
{
	GElf_Sym symbol;
	GElf_Versym number;
	const char *name = index ? symbol_at(object, index, &symbol) : NULL;
	if (!name || GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
		return false;
	const struct gt_symbol_version *version = version_at(object, index, &number);
	bool is_defined = symbol.st_shndx != SHN_UNDEF;
	if (is_defined && !(version && version->file))
		return false;
	*ret = gt_reference_to(name);
	ret->version = version;
	ret->is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK;
	ret->is_copied = is_defined;
	return true;
}

/*
 * Marks the symbols that a library defines. Most relocations name those, and one pass over the
 * table is far quicker than a look-up for each.
 */
static GByteArray *mark_own(const struct gt_dso *object)
{
	GByteArray *marks = g_byte_array_new();
	g_byte_array_set_size(marks,
			      object->is_program ? 0 : (unsigned)gt_dso_symbol_count(object));
	bool is_wide = object->machine.class == ELFCLASS64;
	size_t size = is_wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	size_t at = is_wide ? offsetof(Elf64_Sym, st_shndx) : offsetof(Elf32_Sym, st_shndx);
	for (unsigned i = 0; i < marks->len; i++, at += size) {
		const uint8_t *bytes = object->symbols->d_buf;
		marks->data[i] = at + 1 < object->symbols->d_size &&
				 (bytes[at] | bytes[at + 1]) != SHN_UNDEF;
	}
	return marks;
}

static void read_imports(const struct gt_dso *object, struct gt_imports *ret)
{
	*ret = (struct gt_imports){ g_array_new(FALSE, FALSE, sizeof(struct gt_reference)),
				    g_array_new(FALSE, FALSE, sizeof(struct gt_reference)), false,
				    false };
	g_autoptr(GByteArray) seen = mark_own(object);
	for (size_t table = 0; table < G_N_ELEMENTS(object->relocations); table++) {
		uint64_t info;
		for (size_t i = object->relocations[table].first;
		     relocation_at(object->relocations[table].entries, i, &info); i++) {
			size_t index = GELF_R_SYM(info);
			bool is_tls =
				needs_static_tls(object->machine.processor, GELF_R_TYPE(info));
			if (index >= most_symbols(object))
				continue;
			while (seen->len <= index)
				g_byte_array_append(seen, (const uint8_t[256]){ 0 }, 256);
			struct gt_reference reference;
			bool is_import = (is_tls || !seen->data[index]) &&
					 import_at(object, index, &reference);
			if (is_import && !seen->data[index])
				g_array_append_val(ret->references, reference);
			if (is_import && is_tls)
				g_array_append_val(ret->static_tls, reference);
			ret->has_static_tls |= is_tls && !is_import;
			ret->has_tls_descriptors |=
				is_tls_descriptor(object->machine.processor, GELF_R_TYPE(info));
			seen->data[index] = true;
		}
	}
}

const struct gt_imports *gt_dso_imports(struct gt_dso *object)
{
	if (!object->imports.references)
		read_imports(object, &object->imports);
	return &object->imports;
}

const GArray *gt_dso_undefined(struct gt_dso *object)
{
	if (object->undefined)
		return object->undefined;
	object->undefined = g_array_new(FALSE, FALSE, sizeof(struct gt_reference));
	g_autoptr(GByteArray) is_own = mark_own(object);
	struct gt_reference reference;
	for (unsigned i = 0; i < is_own->len; i++)
		if (!is_own->data[i] && import_at(object, i, &reference))
			g_array_append_val(object->undefined, reference);
	// If a file exports nothing, its hash table does not tell how many symbols it has.
	if (is_own->len <= 1) {
		const GArray *used = gt_dso_imports(object)->references;
		g_array_append_vals(object->undefined, used->data, used->len);
	}
	return object->undefined;
}

bool gt_dso_uses(struct gt_dso *object, const char *name)
{
	const GArray *references = gt_dso_undefined(object);
	uint32_t hash = gt_gnu_hash_of_name(name);
	for (unsigned i = 0; i < references->len; i++) {
		const struct gt_reference *reference =
			&g_array_index(references, struct gt_reference, i);
		if (reference->hash == hash && g_str_equal(reference->name, name))
			return true;
	}
	return false;
}
