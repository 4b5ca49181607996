/* Starting a command on our own terminal, and waiting for it or for a reason to stop. */
#ifndef GT_ALIGNMENT_COMMAND_H
#define GT_ALIGNMENT_COMMAND_H
#include <signal.h>

#include "common/rootfs/emulator.h"

struct gt_vigil {
	sigset_t watched, mask_before;
	struct sigaction child_action_before;
	int64_t deadline_ns; /**< 0 for none. */
};

enum gt_wakening {
	GT_WOKE_FOR_NOTHING, /**< Or for a child. */
	GT_WOKE_AT_DEADLINE,
	GT_WOKE_TO_QUIT,
};

/** Blocks the signals that it waits for, in this thread and those that it starts. */
void gt_vigil_init(struct gt_vigil *vigil, int64_t limit_ns);
void gt_vigil_clear(struct gt_vigil *vigil);
typedef struct gt_vigil gt_vigil;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_vigil, gt_vigil_clear)

/** The deadline comes once. If @p command is not 0, a signal to quit is passed to it instead. */
enum gt_wakening gt_vigil_wait(struct gt_vigil *vigil, int64_t most_ns, pid_t command);

/** A child that is held before its exec(), so that it can be traced from the start. */
struct gt_start {
	pid_t pid;
	int channel;
	const char *name;
};

bool gt_start_fork(struct gt_start *start, const struct gt_vigil *vigil,
		   const struct gt_launch *launch, GError **error);
void gt_start_release(const struct gt_start *start);

/** Once the child has ended: false if that was because its exec() failed. */
bool gt_start_finish(const struct gt_start *start, GError **error);

#endif
