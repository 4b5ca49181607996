/*
 * The instrumented processes of a job that this process has started. Each sends the descriptor
 * of its slots, so they can be read with no permission to trace, and after it has exited.
 */
#ifndef GT_WARDS_H
#define GT_WARDS_H
#include "common/error.h"
#include "inspector/model/snapshot.h"

struct gt_wards {
	int fd; /**< Readable when a process has announced itself. */
	char *directory, *address;
	GArray *members;
	uint64_t admitted;
	uint64_t past_progress; /**< Of the members that have been forgotten. */
};

/** The job needs `address` in the variable GT_WATCHDOG_VARIABLE. */
struct gt_wards *gt_wards_new(GError **error);
void gt_wards_free(struct gt_wards *wards);
typedef struct gt_wards gt_wards;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_wards, gt_wards_free)

/** Admit newcomers, and return a number that changes whenever a step has finished. */
uint64_t gt_wards_update(struct gt_wards *wards);

/** The pids (int64_t) of those that are alive. */
GArray *gt_wards_living(const struct gt_wards *wards);

/** Append the errors of those that @p snapshot lacks. @p aborted says that the job has failed. */
void gt_wards_add_remains(const struct gt_wards *wards, struct gt_snapshot *snapshot, bool aborted);

#endif
