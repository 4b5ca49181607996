/* Records exactly as the writer leaves them, read without building a JSON tree. */
#ifndef GT_COMPACT_H
#define GT_COMPACT_H
#include "inspector/model/schema.h"

/**
 * A new @p record from @p fields, which is what follows the type in a line, up to its @p end.
 * NULL for anything unusual, right or wrong: escapes, spaces, unknown fields, another order.
 */
void *gt_compact_read(const struct gt_record *record, const char *fields, const char *end);

#endif
