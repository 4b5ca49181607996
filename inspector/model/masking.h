#ifndef GT_MASKING_H
#define GT_MASKING_H
#include "inspector/model/snapshot.h"

/** Mask secrets in the command line and in quoted URLs. Returns whether there were any. */
bool gt_process_mask_secrets(struct gt_process *process);

#endif
