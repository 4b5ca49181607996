#ifndef GT_KERNELS_WANTED_H
#define GT_KERNELS_WANTED_H
#include "inspector/kernels/tensorflow/read/model.h"

/** The set of the names of all ops that a check of @p model can ask a registry for. */
GHashTable *gt_tfmodel_wanted_ops(const struct gt_tfmodel *model);

#endif
