/* Following a job that somebody else has started, for as long as it runs and at little cost. */
#ifndef GT_SUPERVISE_OBSERVER_H
#define GT_SUPERVISE_OBSERVER_H
#include "common/base/error.h"
#include "inspector/analyze/diagnosis.h"

enum gt_observation {
	GT_OBSERVED_NOTHING_NEW,
	GT_OBSERVED_VERDICT, /**< There is a new diagnosis, though its verdict may be the same. */
	GT_OBSERVED_END,
};

/**
 * Take a first look at the job of @p pids (int64_t). Returns NULL if one of them cannot be read.
 * With an @p interval_ns of GT_ABSENT, the time between samples suits the size of the job.
 */
struct gt_observer *gt_observer_new(const GArray *pids, int64_t interval_ns, int64_t patience_ns,
				    GError **error);
void gt_observer_free(struct gt_observer *observer);
typedef struct gt_observer gt_observer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_observer, gt_observer_free)

/** Sleep for at most one interval, take a sample, and look at the job if that is due. */
enum gt_observation gt_observer_step(struct gt_observer *observer);

/** After GT_OBSERVED_VERDICT, the diagnosis. It is valid until the next step. */
const struct gt_diagnosis *gt_observer_diagnosis(const struct gt_observer *observer);

#endif
