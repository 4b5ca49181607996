/* Extensions that load, but were compiled for another NumPy than the one that is installed. */
#ifndef GT_CAUSES_NUMPY_H
#define GT_CAUSES_NUMPY_H
#include "common/base/finding.h"
#include "common/installed/packages.h"
#include "symbolcheck/loader/process.h"

#define GT_NUMPY_ABI "numpy-abi"

/** Explain the first such object that @p load adds, or return NULL. */
struct gt_finding *gt_load_explain_numpy(struct gt_packages *packages, const struct gt_load *load);

/**
 * The same, but only for one that was built for NumPy 1. An extension for a newer NumPy may be one
 * that its package leaves alone, so it counts only if it is known to be loaded.
 */
struct gt_finding *gt_load_explain_numpy_1(struct gt_packages *packages, const struct gt_load *load,
					   bool only_top);

#endif
