/* What a file holds beyond what the loader reads: hidden symbols and constant strings. */
#ifndef GT_CONTENTS_H
#define GT_CONTENTS_H
#include "symbolcheck/loader/process.h"

bool gt_dso_is_stripped(const struct gt_dso *object);

/**
 * @p symbols maps names to DSOs. Set to @p holder each value that is still NULL, if @p holder
 * defines that name without exporting it.
 */
void gt_loaded_dso_find_hidden(struct gt_loaded_dso *holder, GHashTable *symbols);

/** The bytes of the section, or NULL. */
const char *gt_dso_section_bytes(const struct gt_dso *object, const char *name, size_t *size);
bool gt_dso_section_contains(const struct gt_dso *object, const char *name, const char *text);

/** The first dynamic symbol, imported or exported, whose name contains @p text; or NULL. */
const char *gt_dso_symbol_containing(const struct gt_dso *object, const char *text);

/** The first DSO that exports protobuf itself, and not just some of its templates; or NULL. */
struct gt_loaded_dso *gt_loaded_dso_find_protobuf(const GPtrArray *objects);

#endif
