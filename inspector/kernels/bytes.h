/* The bytes of a model or a registry file, read in place. */
#ifndef GT_KERNELS_BYTES_H
#define GT_KERNELS_BYTES_H
#include <stdio.h>

#include "common/base/base.h"
#include "common/base/error.h"

struct gt_bytes {
	const uint8_t *at, *end;
};

/** Map a regular file into memory, so that skipped parts such as weights are never read. */
GBytes *gt_bytes_map_file(const char *path, GError **error);
struct gt_bytes gt_bytes_of(GBytes *bytes);

/** Skip white space and # comments. Returns the next character without taking it, or EOF. */
int gt_bytes_skip_space(struct gt_bytes *text);

/** The rest of @p text after any byte order mark, white space and # comments. */
struct gt_bytes gt_bytes_skip_preamble(struct gt_bytes text);

#endif
