/* What an object exports and imports, by the rules of glibc's loader. */
#ifndef GT_LOADER_SYMBOLS_H
#define GT_LOADER_SYMBOLS_H
#include "symbolcheck/loader/object.h"

struct gt_reference {
	const char *name;
	const struct gt_version *version; /**< NULL for any. */
	bool is_weak;
	bool is_copied; /**< Into a program, whose own definition therefore does not count. */
	uint32_t hash;
};

struct gt_reference gt_reference_to(const char *name);
bool gt_object_provides(const struct gt_object *object, const struct gt_reference *reference);
bool gt_object_exports(const struct gt_object *object, const char *name);

/** The number of dynamic symbols, and the name of one if it is exported. */
size_t gt_object_symbol_count(const struct gt_object *object);
const char *gt_object_export_at(const struct gt_object *object, size_t index);

bool gt_object_defines_version(const struct gt_object *object, const char *name);

/** Read on first use. */
const struct gt_imports *gt_object_imports(struct gt_object *object);

#endif
