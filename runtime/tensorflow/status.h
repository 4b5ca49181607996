/* TensorFlow's Status, which has always been one word, as an error for the library. */
#ifndef GT_PROBE_STATUS_H
#define GT_PROBE_STATUS_H
#include "common/freestanding/layout/containers.h"
#include "graphtop/runtime.h"

/** `error` points into the rest, so this must not be moved. */
struct gt_status {
	struct gt_rt_error error;
	struct gt_string message;
	char node[GT_MAX_NAME_BYTES];
};

/** A null pointer, or Abseil's tagged zero. */
static inline bool gt_status_is_ok(uint64_t word)
{
	return word <= 1;
}

void gt_status_read(uint64_t word, struct gt_status *ret);

#endif
