/* Converting TensorFlow's Status, which is one word in every version, to a struct gt_rt_error. */
#ifndef GT_TFPROBE_STATUS_H
#define GT_TFPROBE_STATUS_H
#include "common/freestanding/layout/containers.h"
#include "graphtop/runtime.h"

/** `error` points into the other fields, so the struct must not be copied or moved. */
struct gt_tfprobe_status {
	struct gt_rt_error error;
	struct gt_string message;
	char node[GT_MAX_NAME_BYTES];
};

/** A good Status is a null pointer, or Abseil's tagged zero. */
static inline bool gt_tfprobe_status_is_ok(uint64_t word)
{
	return word <= 1;
}

void gt_tfprobe_status_read(uint64_t word, struct gt_tfprobe_status *ret);

#endif
