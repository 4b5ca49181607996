#ifndef GT_DEMANGLE_H
#define GT_DEMANGLE_H

/**
 * A symbol as a person wants it in a stack: demangled, without parameters, template arguments,
 * ABI tags or clone suffixes. The caller frees it with g_free().
 */
char *gt_demangle_short(const char *symbol);

#endif
