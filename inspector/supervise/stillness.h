/* Since when a value that is sampled has stayed the same, and whether that is unusual for it. */
#ifndef GT_SUPERVISE_STILLNESS_H
#define GT_SUPERVISE_STILLNESS_H
#include "common/base/base.h"

/** A moment that is known only to lie between two times. */
struct gt_onset {
	int64_t earliest_ns, latest_ns;
};

struct gt_stillness {
	uint64_t value;
	int64_t sampled_ns;
	struct gt_onset onset;
	int64_t usual_ns;    /**< The longest stillness that has ended by itself. */
	int64_t examined_ns; /**< How long it had been still at the last look, if that saw it so. */
};

static inline struct gt_stillness gt_stillness_begin(uint64_t value, int64_t now_ns)
{
	return (struct gt_stillness){ value, now_ns, { GT_ABSENT, now_ns }, 0, 0 };
}

static inline int64_t gt_stillness_length(const struct gt_stillness *stillness)
{
	return stillness->sampled_ns - stillness->onset.latest_ns;
}

/** Returns whether a stillness that a look has examined ends with this sample. */
static inline bool gt_stillness_add(struct gt_stillness *stillness, uint64_t value, int64_t now_ns)
{
	bool was_examined = stillness->examined_ns > 0, has_changed = value != stillness->value;
	if (has_changed)
		*stillness =
			(struct gt_stillness){ .value = value,
					       .onset = { stillness->sampled_ns, now_ns },
					       .usual_ns = MAX(stillness->usual_ns,
							       gt_stillness_length(stillness)) };
	stillness->sampled_ns = now_ns;
	return has_changed && was_examined;
}

/** Whether it has lasted for @p ns, and had not yet at the last look. */
static inline bool gt_stillness_has_passed(const struct gt_stillness *stillness, int64_t ns)
{
	return gt_stillness_length(stillness) >= ns && stillness->examined_ns < ns;
}

#endif
