/* Libraries that the loader finds, and that dlopen() then will not take. */
#ifndef GT_CAUSES_REFUSALS_H
#define GT_CAUSES_REFUSALS_H
#include "common/base/finding.h"
#include "symbolcheck/loader/process.h"

/** Explain the first such library that @p load adds, or return NULL. */
struct gt_finding *gt_load_explain_refusal(const struct gt_load *load);

#endif
