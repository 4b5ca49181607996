/*
 * The instrumented processes of a job that this process has started. Each sends us the descriptor
 * of its slots, so we can read them without permission to trace, even after it has exited.
 */
#ifndef GT_SUPERVISE_SUPERVISED_H
#define GT_SUPERVISE_SUPERVISED_H
#include "common/base/error.h"
#include "inspector/model/snapshot.h"

struct gt_supervised {
	int fd; /**< Readable when a process has announced itself. */
	char *directory, *address;
	GArray *members;
	uint64_t ever_joined;
	uint64_t past_progress; /**< The progress of the members that were removed. */
};

/** The caller must pass `address` to the job in the variable GT_WATCHDOG_VARIABLE. */
struct gt_supervised *gt_supervised_new(GError **error);
void gt_supervised_free(struct gt_supervised *supervised);
typedef struct gt_supervised gt_supervised;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_supervised, gt_supervised_free)

/** Register new processes, and return a number that changes whenever a step has finished. */
uint64_t gt_supervised_update(struct gt_supervised *supervised);

/** Returns the pids (int64_t) of the members that are alive. */
GArray *gt_supervised_living(const struct gt_supervised *supervised);

/**
 * Append the members that @p snapshot lacks, as exited processes with their recorded errors. @p
 * aborted says that the job has failed.
 */
void gt_supervised_add_exited(const struct gt_supervised *supervised, struct gt_snapshot *snapshot,
			      bool aborted);

#endif
