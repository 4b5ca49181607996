#ifndef GT_DEMANGLE_H
#define GT_DEMANGLE_H
#include <glib.h>

/**
 * A symbol as a person wants it in a stack: demangled, without parameters, template arguments,
 * ABI tags or clone suffixes. The caller frees it with g_free().
 */
char *gt_demangle_short(const char *symbol);

/** Demangle in full, with parameters. NULL if it is not a C++ symbol, or would exceed 64 KiB. */
GString *gt_demangle_full(const char *symbol);

#endif
