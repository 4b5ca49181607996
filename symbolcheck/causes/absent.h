/* A library that an installed package needs and the loader does not find: where to get it. */
#ifndef GT_CAUSES_ABSENT_H
#define GT_CAUSES_ABSENT_H
#include "common/base/finding.h"
#include "common/installed/packages.h"
#include "symbolcheck/loader/process.h"

/** @p load must have a missing library. */
struct gt_finding *gt_absent_explain(struct gt_packages *packages, struct gt_load *load);

/**
 * Whether all that stops @p load is libraries that nothing here was meant to supply, as with a
 * back end for software that is not installed. Any other failure shows packages that do not fit.
 */
bool gt_absent_is_external(const struct gt_load *load);

/** Advice from the name of a library alone; NULL if it tells nothing. @p cuda may be 0. */
char *gt_absent_advice_by_name(const char *name, int cuda);

#endif
