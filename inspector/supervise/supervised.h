/*
 * The instrumented processes of a job that this process has started. Each sends the descriptor
 * of its slots, so they can be read with no permission to trace, and after it has exited.
 */
#ifndef GT_SUPERVISE_SUPERVISED_H
#define GT_SUPERVISE_SUPERVISED_H
#include "common/base/error.h"
#include "inspector/model/snapshot.h"

struct gt_supervised {
	int fd; /**< Readable when a process has announced itself. */
	char *directory, *address;
	GArray *members;
	uint64_t admitted;
	uint64_t past_progress; /**< Of the members that have been forgotten. */
};

/** The job needs `address` in the variable GT_WATCHDOG_VARIABLE. */
struct gt_supervised *gt_supervised_new(GError **error);
void gt_supervised_free(struct gt_supervised *wards);
typedef struct gt_supervised gt_supervised;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_supervised, gt_supervised_free)

/** Admit newcomers, and return a number that changes whenever a step has finished. */
uint64_t gt_supervised_update(struct gt_supervised *wards);

/** The pids (int64_t) of those that are alive. */
GArray *gt_supervised_living(const struct gt_supervised *wards);

/** Append the errors of those that @p snapshot lacks. @p aborted says that the job has failed. */
void gt_supervised_add_remains(const struct gt_supervised *wards, struct gt_snapshot *snapshot,
			       bool aborted);

#endif
