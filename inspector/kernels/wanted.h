#ifndef GT_KERNELS_WANTED_H
#define GT_KERNELS_WANTED_H
#include "inspector/kernels/read/model.h"

/** The set of the names of all ops that a check of @p model can ask a registry for. */
GHashTable *gt_wanted_ops(const struct gt_model *model);

#endif
