/* Putting the hooks into a library: only pointers in its GOT and its vtables change, never code. */
#ifndef GT_TFPROBE_PATCH_H
#define GT_TFPROBE_PATCH_H
#include "runtime/tensorflow/library.h"

/** Bind the hooks to what @p library exports. Do this for all new libraries before patching any. */
void gt_tfprobe_patch_bind(const struct gt_tfprobe_library *library);

void gt_tfprobe_patch_apply(const struct gt_tfprobe_library *library);

#endif
