/* Which of an op's kernels a node gets, for processes and for models of every format. */
#ifndef GT_KERNELS_MATCH_H
#define GT_KERNELS_MATCH_H
#include "inspector/model/snapshot.h"

#define GT_LABEL_ATTRIBUTE "_kernel"
#define GT_DEFAULT_DEVICE "DEFAULT"

/** The value of the last struct gt_attribute of that name, or NULL. */
const char *gt_attribute_value(const GPtrArray *attributes, const char *name);

/**
 * Whether @p value, or each element of "[a|b]", is among @p choices, which are separated by |. An
 * unknown value is always allowed.
 */
bool gt_attribute_is_allowed(const char *choices, const char *value);

/** The label that a node asks for, or NULL. */
const char *gt_attribute_kernel_label(const GPtrArray *attributes);

/**
 * Of one op's @p kernels, return those that fit a node and have the highest priority. Several mean
 * a tie, or that too little is known. @p device_type and @p attributes are NULL if they are not
 * known. The array borrows the kernels.
 */
GPtrArray *gt_kernel_best_matches(const GPtrArray *kernels, const char *device_type,
				  const GPtrArray *attributes);

/** @p choices for people: a run of numbers such as "1|2|3" becomes "1-3". The caller frees it. */
char *gt_attribute_choices_text(const char *choices);

/** "T=float, Tidx=int32|int64". The caller frees it. */
char *gt_kernel_constraints(const struct gt_kernel *kernel);

/** "CPU T=float", and the class if that is known. The caller frees it. */
char *gt_kernel_text(const struct gt_kernel *kernel);

/** The parts of "/job:ps/task:0/device:GPU:1" or "/gpu:1" that matter here. */
struct gt_device {
	char type[32];	/**< Empty if any will do. */
	int64_t index;	/**< GT_ABSENT if any will do. */
	bool is_remote; /**< It names a job, replica or task other than the local one. */
};

/** Parse a device name. NULL gives a device with no constraints. */
struct gt_device gt_device_parse(const char *name);

#endif
