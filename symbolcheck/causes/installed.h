/* Why an installed library does not load, for somebody who ran pip or conda and built nothing. */
#ifndef GT_CAUSES_INSTALLED_H
#define GT_CAUSES_INSTALLED_H
#include "common/base/finding.h"
#include "common/installed/packages.h"
#include "symbolcheck/loader/process.h"

/** The root cause of a bound @p load that fails, with the command that mends it; else NULL. */
struct gt_finding *gt_installed_explain(struct gt_packages *packages, struct gt_load *load);

/** The same for the start of a program, whose functions may be bound only when they are called. */
struct gt_finding *gt_installed_explain_start(struct gt_packages *packages, struct gt_load *start);

#endif
