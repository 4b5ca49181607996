#ifndef GT_AGE_H
#define GT_AGE_H
#include "inspector/analyze/graph/stall.h"

/** Set the age of @p stall, whose motion and cause are known. */
void gt_stall_find_age(struct gt_stall *stall);

#endif
