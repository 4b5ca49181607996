#ifndef GT_MASKING_H
#define GT_MASKING_H
#include "inspector/model/snapshot.h"

/** Mask the secrets in its command, and in the URLs that it quotes. True if there were any. */
bool gt_process_mask_secrets(struct gt_process *process);

#endif
