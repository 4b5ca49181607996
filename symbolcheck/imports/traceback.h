/* A pasted traceback of a failed import, in an environment that is at hand. */
#ifndef GT_IMPORTS_TRACEBACK_H
#define GT_IMPORTS_TRACEBACK_H
#include "symbolcheck/imports/imports.h"

/**
 * Check the packages that @p text passes through, in @p python or else in the environment that it
 * names. Returns a report with one result, which fails as the text shows; or NULL.
 */
struct gt_imports_report *gt_traceback_reproduce(struct gt_batch *batch, const char *python,
						 const char *text);

#endif
