/*
 * When each thread of a live job last moved. Looks decide whether a thread has made progress, but
 * are dear. Samples of the Python frames and of the processor time are cheap: they tell when a wait
 * began, and when a look is worth taking.
 */
#ifndef GT_SUPERVISE_TIMELINE_H
#define GT_SUPERVISE_TIMELINE_H
#include "inspector/analyze/diagnosis.h"

/** What a sample has found since the last look. */
struct gt_changes {
	bool has_stopped; /**< Something has stood still for longer than it usually does. */
	bool has_outlasted_patience;
	bool has_resumed;	  /**< Something that a look found still has moved. */
	bool has_process_changed; /**< One has ended, or was stopped or continued. */
};

/** Nothing is unusually still before @p least_still_ns. */
struct gt_timeline *gt_timeline_new(int64_t least_still_ns, int64_t patience_ns);
void gt_timeline_free(struct gt_timeline *timeline);

struct gt_changes gt_timeline_sample(struct gt_timeline *timeline);

/** Begin every wait anew, because we did not see what happened before now. */
void gt_timeline_restart(struct gt_timeline *timeline);

/** Write the ages of the waits into @p look. It has been compared with @p earlier, if there is one.
 */
void gt_timeline_add_look(struct gt_timeline *timeline, const struct gt_snapshot *earlier,
			  struct gt_snapshot *look);

/** Take in the diagnosis of that look. @p is_current says that it covers only the last moments. */
void gt_timeline_add_diagnosis(struct gt_timeline *timeline, const struct gt_diagnosis *diagnosis,
			       bool is_current);

#endif
