/* Makes a program preload one of our libraries, wherever they are installed. */
#ifndef GT_PRELOAD_LIBRARY_H
#define GT_PRELOAD_LIBRARY_H
#include "common/base/error.h"

/**
 * Add lib/TRIPLET/libNAME.so to LD_PRELOAD in @p environment; lib/libNAME.so if @p triplet is NULL.
 * It goes last, since allocators and sanitizers need to come first.
 */
bool gt_preload_add(char ***environment, const char *triplet, const char *name, GError **error);

#endif
