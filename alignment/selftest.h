/* What this machine does with each kind of unaligned access. */
#ifndef GT_SELFTEST_H
#define GT_SELFTEST_H
#include "common/base/base.h"
#include "common/base/error.h"

enum gt_selftest_result {
	GT_SELFTEST_PASSES,
	GT_SELFTEST_FIXED, /**< It traps, and the kernel carries it out. */
	GT_SELFTEST_WRONG, /**< It loads other bytes than those asked for. */
	GT_SELFTEST_TRAPS,
	GT_SELFTEST_ABSENT, /**< The processor lacks the instruction. */
};

struct gt_selftest_case {
	const char *kind, *instruction; /**< Static. */
	unsigned misalignment;
	enum gt_selftest_result result;
	int signal; /**< The signal that a trap raised, or 0. */
};

/** Try each access in a child process. Returns an array of struct gt_selftest_case. */
GArray *gt_selftest_run(GError **error);

/** "passes", "fixed", "wrong", "traps" or "absent". */
const char *gt_selftest_result_name(enum gt_selftest_result result);

#endif
