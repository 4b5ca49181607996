/* What an object exports and imports, by the rules of glibc's loader. */
#ifndef GT_LOADER_SYMBOLS_H
#define GT_LOADER_SYMBOLS_H
#include "symbolcheck/loader/dso.h"

struct gt_reference {
	const char *name;
	const struct gt_symbol_version *version; /**< NULL for any. */
	bool is_weak;
	bool is_copied; /**< By a copy relocation, so the program's own copy does not count. */
	uint32_t hash;
};

struct gt_reference gt_reference_to(const char *name);
bool gt_dso_provides(const struct gt_dso *object, const struct gt_reference *reference);
bool gt_dso_exports(const struct gt_dso *object, const char *name);

/** The number of dynamic symbols, and the name of one if it is exported. */
size_t gt_dso_symbol_count(const struct gt_dso *object);
const char *gt_dso_export_at(const struct gt_dso *object, size_t index);

bool gt_dso_defines_version(const struct gt_dso *object, const char *name);

/** The symbols that @p object imports. They are read on the first call. */
const struct gt_imports *gt_dso_imports(struct gt_dso *object);

/**
 * The gt_reference for each undefined symbol, which a relocation may or may not use. For a large
 * library this is far quicker than gt_dso_imports().
 */
const GArray *gt_dso_undefined(struct gt_dso *object);
bool gt_dso_uses(struct gt_dso *object, const char *name);

#endif
