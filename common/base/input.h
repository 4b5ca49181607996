/* Reading a file or standard input from start to end, with any compression undone. */
#ifndef GT_INPUT_H
#define GT_INPUT_H
#include "common/base/base.h"
#include "common/base/error.h"

struct gt_input {
	const char *name; /**< For messages: the path, or "standard input". */
	FILE *stream;	  /**< The contents. */
	bool is_compressed;
	int most_gib; /**< The bound on the expanded size, which the caller may raise. */
};

/** Opens @p path, which must outlive the input; "-" is standard input. */
struct gt_input *gt_input_open(const char *path, GError **error);
void gt_input_free(struct gt_input *input);
typedef struct gt_input gt_input;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_input, gt_input_free)

/**
 * Call this after reading. If decompression failed, it returns false and replaces @p error, since
 * whatever the reader made of the missing part is not the cause.
 */
bool gt_input_check(struct gt_input *input, GError **error);

/** Copy the rest to a sparse temporary file that has no name. Returns its descriptor, or -1. */
int gt_input_spool(struct gt_input *input, GError **error);

/** Copy up to @p size bytes that the stream will give next, and return how many. */
size_t gt_stream_peek(FILE *stream, void *out, size_t size);

#endif
