/* Missing symbols in words: one finding for each cause, with its fix. */
#ifndef GT_UNDEFINED_H
#define GT_UNDEFINED_H
#include "common/base/finding.h"
#include "symbolcheck/causes/classify.h"

void gt_classification_explain(const struct gt_classification *classes, GPtrArray *findings);

#endif
