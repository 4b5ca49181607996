#include "common/elf/symbols.h"

#include <string.h>

enum {
	PAGE_SHIFT = 12,
	SIEVE_PAGES = 1 << 16,
};

struct table {
	Elf *elf;
	Elf_Data *symbols;
	size_t strings;
};

static bool open_table(struct gt_elf *file, const char *section_name, struct table *ret)
{
	GElf_Shdr header;
	Elf_Scn *section = gt_elf_section(file, section_name, &header);
	if (!section)
		return false;
	*ret = (struct table){ file->elf, elf_getdata(section, NULL), header.sh_link };
	return ret->symbols != NULL;
}

static size_t first_at_or_after(const struct gt_symbol_query *queries, size_t count,
				uint64_t address)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		if (queries[middle].address < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* Among aliases prefer the public spelling: `read` to `__libc_read`. */
static int rank_of(const GElf_Sym *symbol, const char *name)
{
	return 1 + 2 * !g_str_has_prefix(name, "__") + (GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
}

/* One bit for each page that holds a wanted address rules out nearly every symbol at once. */
struct sieve {
	uint8_t bits[SIEVE_PAGES / 8];
};

static bool has_page(const struct sieve *sieve, uint64_t address)
{
	uint64_t page = (address >> PAGE_SHIFT) % SIEVE_PAGES;
	return sieve->bits[page / 8] >> page % 8 & 1;
}

static bool may_cover(const struct sieve *sieve, const GElf_Sym *symbol)
{
	return symbol->st_size >> PAGE_SHIFT || has_page(sieve, symbol->st_value) ||
	       has_page(sieve, symbol->st_value + symbol->st_size);
}

void gt_symbols_name(struct gt_elf *file, struct gt_symbol_query *queries, size_t count)
{
	struct table table;
	if (!open_table(file, ".symtab", &table) && !open_table(file, ".dynsym", &table))
		return;
	struct sieve sieve = { 0 };
	for (size_t i = 0; i < count; i++) {
		uint64_t page = (queries[i].address >> PAGE_SHIFT) % SIEVE_PAGES;
		sieve.bits[page / 8] |= 1 << page % 8;
	}
	GElf_Sym symbol;
	for (int index = 0; gelf_getsym(table.symbols, index, &symbol); index++) {
		if (!may_cover(&sieve, &symbol))
			continue;
		int type = GELF_ST_TYPE(symbol.st_info);
		if ((type != STT_FUNC && type != STT_OBJECT) || symbol.st_shndx == SHN_UNDEF)
			continue;
		for (size_t i = first_at_or_after(queries, count, symbol.st_value);
		     i < count && queries[i].address - symbol.st_value < symbol.st_size; i++) {
			const char *name = elf_strptr(table.elf, table.strings, symbol.st_name);
			if (name && rank_of(&symbol, name) > queries[i].rank) {
				queries[i].name = name;
				queries[i].rank = rank_of(&symbol, name);
			}
		}
	}
}

bool gt_symbols_find(struct gt_elf *file, const char *name, GElf_Sym *ret)
{
	struct table table;
	if (!open_table(file, ".dynsym", &table) && !open_table(file, ".symtab", &table))
		return false;
	for (int index = 0; gelf_getsym(table.symbols, index, ret); index++)
		if (ret->st_shndx != SHN_UNDEF &&
		    g_strcmp0(elf_strptr(table.elf, table.strings, ret->st_name), name) == 0)
			return true;
	return false;
}

void gt_symbols_visit_variables(struct gt_elf *file, uint64_t largest, gt_symbol_visitor visit,
				void *data)
{
	struct table table;
	if (!file || (!open_table(file, ".symtab", &table) && !open_table(file, ".dynsym", &table)))
		return;
	GElf_Shdr header;
	size_t zeroed = elf_ndxscn(gt_elf_section(file, ".bss", &header));
	GElf_Sym symbol;
	for (int index = 0; zeroed && gelf_getsym(table.symbols, index, &symbol); index++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_size > largest ||
		    symbol.st_shndx != zeroed)
			continue;
		const char *name = elf_strptr(table.elf, table.strings, symbol.st_name);
		if (name)
			visit(name, symbol.st_value, data);
	}
}
