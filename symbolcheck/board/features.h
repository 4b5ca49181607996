/* The feature of an ARM processor that an instruction needs. */
#ifndef GT_FEATURES_H
#define GT_FEATURES_H
#include "common/base/base.h"

struct gt_feature {
	uint32_t mask, value;
	const char *name;  /**< As in /proc/cpuinfo, or the architecture. */
	const char *words; /**< For people. */
};

enum {
	GT_MOST_A64_FEATURES = 64
};

/** Ends with a mask of 0. The first match counts, and a row without a name is in the base set. */
extern const struct gt_feature gt_a64_features[];

/** These return NULL for an instruction of the base set, or one that is not known. */
const struct gt_feature *gt_feature_of_a64(uint32_t opcode);
const struct gt_feature *gt_feature_of_arm(uint32_t opcode);

/** A 32-bit Thumb instruction has its first halfword in the upper 16 bits. */
const struct gt_feature *gt_feature_of_thumb(uint32_t opcode);

#endif
