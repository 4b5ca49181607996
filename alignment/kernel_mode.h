/* /proc/cpu/alignment, which only 32-bit ARM kernels have. It applies to the whole machine. */
#ifndef GT_ALIGNMENT_KERNEL_MODE_H
#define GT_ALIGNMENT_KERNEL_MODE_H
#include "common/base/base.h"
#include "common/base/error.h"

enum {
	GT_MODE_WARN = 1,
	GT_MODE_FIX = 2,
	GT_MODE_SIGNAL = 4,
};

struct gt_alignment_state {
	int mode;      /**< GT_ABSENT if there is no such file. */
	int64_t traps; /**< The count for all programs since boot. */
};

struct gt_alignment_state gt_alignment_state_read(void);

/** Prepare to have the kernel send SIGBUS for every trap. This forks a child. */
struct gt_strict_mode *gt_strict_mode_new(GError **error);

/** The strict mode lasts until it is turned off or freed, or this process ends in any way. */
bool gt_strict_mode_set(struct gt_strict_mode *strict, bool on, GError **error);
void gt_strict_mode_free(struct gt_strict_mode *strict);
typedef struct gt_strict_mode gt_strict_mode;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_strict_mode, gt_strict_mode_free)

#endif
