#ifndef GT_INSTALLED_OP_PACKAGES_H
#define GT_INSTALLED_OP_PACKAGES_H

/** What usually provides an op that TensorFlow itself lacks, or NULL if that is not known. */
const char *gt_op_package(const char *op);

#endif
