/*
 * Each wait is followed separately, so n waits can cost n squared. These limits apply to the totals
 * over one snapshot. docs/limits.md lists them.
 */
#ifndef GT_ANALYZE_LIMITS_H
#define GT_ANALYZE_LIMITS_H

enum {
	GT_MAX_WAIT_EDGES = 1 << 23,
	GT_MAX_RANKS = 1 << 16, /**< In one group. */
	GT_MAX_DEPENDENCIES = 1 << 22,
	GT_MAX_PATH_VERTICES = 1 << 17, /**< Each may become a link of a report's chain. */
	GT_MAX_EVIDENCE =
		1 << 20, /**< Failed steps, once for each failed call that they explain. */
};

#endif
