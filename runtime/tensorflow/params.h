/* Where an OpKernelContext and its Params keep what the probe needs, learnt from the first ones. */
#ifndef GT_TFPROBE_PARAMS_H
#define GT_TFPROBE_PARAMS_H
#include "runtime/tensorflow/runs.h"

/** Offsets, each 0 until it is known. Params start with the step id. */
struct gt_tfprobe_params_layout {
	uint32_t status; /**< In the context. */
	uint32_t kernel, runner;
};

extern struct gt_tfprobe_params_layout gt_tfprobe_params_layout;

/** Learn `status` and `kernel` from a context that has just been made. */
bool gt_tfprobe_params_learn(uint64_t context, uint64_t params);

/** The run that @p params belong to, or NULL. Learns `runner` if need be. */
struct gt_tfprobe_run *gt_tfprobe_params_find_run(uint64_t params, uint64_t kernel);

#endif
