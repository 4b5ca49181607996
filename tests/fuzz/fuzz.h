/* What the fuzz targets share. Each is linked with libFuzzer, or with replay.c. */
#ifndef GT_FUZZ_H
#define GT_FUZZ_H

#include <stdint.h>

#include "common/base/base.h"
#include "common/freestanding/layout/peek.h"

struct input {
	const uint8_t *bytes;
	size_t size;
};

/** Each target defines this. It returns whether the parser accepted the input. */
bool fuzz(struct input input);

/** The path of a file that holds @p input until the next call. */
const char *input_as_file(struct input input);
/** A gt_peek's `read`, with a struct input for its context. The input lies at INPUT_ADDRESS. */
bool input_as_memory(void *input, uint64_t address, void *out, size_t size);
#define INPUT_ADDRESS UINT64_C(0x10000)

/** Returns @p is_accepted, and aborts unless exactly the refusals have a message. */
bool accepted(bool is_accepted, GError **error);

#endif
