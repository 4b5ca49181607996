#include "symbolcheck/causes/contents.h"

#include <string.h>

enum {
	READ_AHEAD = 16,
	START_BYTES = 24,
	START_BUCKETS = 4093,
	SYMBOLS_PER_RELEASE = 1 << 16, /**< TensorFlow's names alone take 200 MB. */
};

bool gt_dso_is_stripped(const struct gt_dso *object)
{
	GElf_Shdr header;
	return !gt_elf_section(object->file, ".symtab", &header);
}

const char *gt_dso_section_bytes(const struct gt_dso *object, const char *name, size_t *size)
{
	GElf_Shdr header;
	Elf_Scn *section = gt_elf_section(object->file, name, &header);
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	*size = data && data->d_buf ? data->d_size : 0;
	return *size ? data->d_buf : NULL;
}

bool gt_dso_section_contains(const struct gt_dso *object, const char *name, const char *text)
{
	size_t size;
	const char *bytes = gt_dso_section_bytes(object, name, &size);
	return bytes && memmem(bytes, size, text, strlen(text));
}

/* Hashes only the start of a name: names average hundreds of bytes, and reading them is slow. */
static size_t bucket_of(const char *name)
{
	uint64_t words[START_BYTES / sizeof(uint64_t)] = { 0 };
	memcpy(words, name, strnlen(name, START_BYTES));
	return (words[0] + words[1] * 3 + words[2] * 5) % START_BUCKETS;
}

void gt_loaded_dso_find_hidden(struct gt_loaded_dso *holder, GHashTable *symbols)
{
	GElf_Shdr header;
	size_t size;
	Elf_Scn *section = gt_elf_section(holder->object->file, ".symtab", &header);
	const char *names = gt_dso_section_bytes(holder->object, ".strtab", &size);
	if (!section || !names || names[size - 1])
		return;
	g_autofree const char **keys = (const char **)g_hash_table_get_keys_as_array(symbols, NULL);
	bool is_wanted[START_BUCKETS] = { false };
	for (const char **key = keys; *key; key++)
		is_wanted[bucket_of(*key)] = true;

	Elf_Data *table = elf_getdata(section, NULL);
	GElf_Sym symbol;
	for (int i = 1; gelf_getsym(table, i, &symbol); i++) {
		void *key, *known;
		GElf_Sym ahead;
		if (gelf_getsym(table, i + READ_AHEAD, &ahead) && ahead.st_name < size)
			__builtin_prefetch(names + ahead.st_name);
		bool may_be_hidden =
			GELF_ST_BIND(symbol.st_info) == STB_LOCAL || holder->object->is_program;
		if (may_be_hidden && symbol.st_shndx != SHN_UNDEF && symbol.st_name < size &&
		    is_wanted[bucket_of(names + symbol.st_name)] &&
		    g_hash_table_lookup_extended(symbols, names + symbol.st_name, &key, &known) &&
		    !known)
			g_hash_table_insert(symbols, key, holder);
		if (i % SYMBOLS_PER_RELEASE == 0)
			gt_dso_release_pages(holder->object);
	}
	gt_dso_release_pages(holder->object);
}

const char *gt_dso_symbol_containing(const struct gt_dso *object, const char *text)
{
	const char *at = object->strings
				 ? memmem(object->strings, object->string_bytes, text, strlen(text))
				 : NULL;
	while (at && at > object->strings && at[-1])
		at--;
	return at;
}

struct gt_loaded_dso *gt_loaded_dso_find_protobuf(const GPtrArray *objects)
{
	gt_each(struct gt_loaded_dso, loaded, objects)
		if (gt_dso_exports(loaded->object,
				   "_ZN6google8protobuf23ShutdownProtobufLibraryEv") ||
		    gt_dso_exports(loaded->object,
				   "_ZN6google8protobuf14DescriptorPool14generated_poolEv"))
			return loaded;
	return NULL;
}
