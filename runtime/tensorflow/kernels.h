/* A kernel runs for as long as its OpKernelContext lives, whether it is eager, sync or async. */
#ifndef GT_TFPROBE_KERNELS_H
#define GT_TFPROBE_KERNELS_H
#include <stdint.h>

extern void (*gt_tfprobe_real_context)(uint64_t context, uint64_t params, int outputs);
extern void (*gt_tfprobe_real_eager_context)(uint64_t context, uint64_t params);
extern void (*gt_tfprobe_real_context_end)(uint64_t context);
extern void (*gt_tfprobe_real_output)(uint64_t context, int port, uint64_t tensor);
extern void (*gt_tfprobe_real_moved_output)(uint64_t context, int port, uint64_t tensor);
extern void (*gt_tfprobe_real_ref_output)(uint64_t context, int input, int port);

void gt_tfprobe_on_context(uint64_t context, uint64_t params, int outputs);
void gt_tfprobe_on_eager_context(uint64_t context, uint64_t params);
void gt_tfprobe_on_context_end(uint64_t context);
void gt_tfprobe_on_output(uint64_t context, int port, uint64_t tensor);
void gt_tfprobe_on_moved_output(uint64_t context, int port, uint64_t tensor);
void gt_tfprobe_on_ref_output(uint64_t context, int input, int port);

#endif
