/* What a file holds beyond what the loader reads: hidden symbols and constant strings. */
#ifndef GT_CONTENTS_H
#define GT_CONTENTS_H
#include "symbolcheck/loader/process.h"

bool gt_dso_is_stripped(const struct gt_dso *object);

/** Give @p holder as the value to each key of @p symbols that has none and that it keeps to itself.
 */
void gt_loaded_dso_find_hidden(struct gt_loaded_dso *holder, GHashTable *symbols);

/** The bytes of the section, or NULL. */
const char *gt_dso_section_bytes(const struct gt_dso *object, const char *name, size_t *size);
bool gt_dso_section_contains(const struct gt_dso *object, const char *name, const char *text);

/** The first dynamic symbol, imported or exported, whose name contains @p text; or NULL. */
const char *gt_dso_symbol_containing(const struct gt_dso *object, const char *text);

/** The first that exports the protobuf library itself, not just some of its templates; or NULL. */
struct gt_loaded_dso *gt_loaded_dso_find_protobuf(const GPtrArray *objects);

#endif
