/* /proc/cpu/alignment, which only 32-bit ARM kernels have. It applies to the whole machine. */
#ifndef GT_ALIGNMENT_KERNEL_H
#define GT_ALIGNMENT_KERNEL_H
#include "common/base/base.h"
#include "common/base/error.h"

enum {
	GT_MODE_WARN = 1,
	GT_MODE_FIX = 2,
	GT_MODE_SIGNAL = 4,
};

struct gt_kernel_state {
	int mode;      /**< GT_ABSENT if there is no such file. */
	int64_t traps; /**< In all programs, since boot. */
};

struct gt_kernel_state gt_kernel_read(void);

/** Whether we run on ARM, or on an emulation of it. */
bool gt_kernel_runs_on_arm(void);

/** The means to have the kernel signal every trap. It starts a child of the calling thread. */
struct gt_strict_mode *gt_strict_mode_new(GError **error);

/** Once on, it lasts until it is turned off or freed, or this process ends in any way. */
bool gt_strict_mode_set(struct gt_strict_mode *strict, bool on, GError **error);
void gt_strict_mode_free(struct gt_strict_mode *strict);
typedef struct gt_strict_mode gt_strict_mode;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_strict_mode, gt_strict_mode_free)

#endif
