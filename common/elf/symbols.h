#ifndef GT_ELF_SYMBOLS_H
#define GT_ELF_SYMBOLS_H
#include "common/elf/file.h"

struct gt_symbol_query {
	uint64_t address;
	const char *name; /**< Mangled; NULL if no symbol covers the address. Owned by the file. */
	int rank;	  /**< Private: how good that name is among aliases. */
};

/**
 * Name many addresses in one pass over the symbol table. @p queries must be sorted by address.
 * Indexing the few addresses is far cheaper than indexing a million symbols.
 */
void gt_symbols_name(struct gt_elf *file, struct gt_symbol_query *queries, size_t count);

/** Look for a definition of @p name. Exported symbols only, if the file has any. */
bool gt_symbols_find(struct gt_elf *file, const char *name, GElf_Sym *ret);

typedef void (*gt_symbol_visitor)(const char *name, uint64_t value, void *data);

/** Visit the variables in .bss of at most @p largest bytes, private too. @p file may be NULL. */
void gt_symbols_visit_variables(struct gt_elf *file, uint64_t largest, gt_symbol_visitor visit,
				void *data);

#endif
