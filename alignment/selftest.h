/* What this machine does with each kind of unaligned access. */
#ifndef GT_SELFTEST_H
#define GT_SELFTEST_H
#include "common/base/base.h"
#include "common/base/error.h"

enum gt_probe_result {
	GT_PROBE_PASSES,
	GT_PROBE_FIXED, /**< It traps, and the kernel carries it out. */
	GT_PROBE_WRONG, /**< It loads other bytes than those asked for. */
	GT_PROBE_TRAPS,
	GT_PROBE_ABSENT, /**< The processor lacks the instruction. */
};

struct gt_probe {
	const char *kind, *instruction; /**< Static. */
	unsigned misalignment;
	enum gt_probe_result result;
	int signal; /**< If it traps. */
};

/** An array of struct gt_probe. Each runs in a child process. */
GArray *gt_selftest(GError **error);

/** "passes", "fixed", "wrong", "traps" or "absent". */
const char *gt_probe_result_name(enum gt_probe_result result);

#endif
