#ifndef GT_SOURCE_OPERANDS_H
#define GT_SOURCE_OPERANDS_H
#include "inspector/source/capture.h"

/** Whether @p word names a process rather than a file. */
bool gt_operand_parse_pid(const char *word, int64_t *ret);

/** Returns one snapshot of all @p targets: pids, files, directories of files, or "-" for stdin. */
struct gt_snapshot *gt_operands_load(char *const *targets, const struct gt_capture_options *options,
				     GError **error);

#endif
