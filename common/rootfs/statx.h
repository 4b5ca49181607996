#ifndef GT_STATX_H
#define GT_STATX_H
#include <stdbool.h>

/**
 * Make statx() fail with ENOSYS, for good, in the calling thread and in what it starts.
 *
 * QEMU 7.2 looks up a guest's statx(), which is every stat() of a 32-bit glibc, among our own
 * files. Only its fallback for old kernels looks in the guest's root.
 */
void gt_statx_disable(void);
bool gt_statx_can_be_disabled(void);

#endif
