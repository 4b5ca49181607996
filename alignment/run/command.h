/* Starting a command on our own terminal, and waiting for it or for a reason to stop. */
#ifndef GT_ALIGNMENT_COMMAND_H
#define GT_ALIGNMENT_COMMAND_H
#include <signal.h>

#include "common/rootfs/emulator.h"

/** Waits for a child's change of state, a signal to quit, or a deadline. */
struct gt_signal_waiter {
	sigset_t watched, mask_before;
	struct sigaction child_action_before;
	int64_t deadline_ns; /**< 0 for none. */
};

enum gt_signal_event {
	GT_SIGNAL_EVENT_NONE, /**< The wait ran out, or a child changed state. */
	GT_SIGNAL_EVENT_DEADLINE,
	GT_SIGNAL_EVENT_QUIT,
};

/** Blocks the signals that it waits for, in this thread and those that it starts. */
void gt_signal_waiter_init(struct gt_signal_waiter *waiter, int64_t limit_ns);
void gt_signal_waiter_clear(struct gt_signal_waiter *waiter);
typedef struct gt_signal_waiter gt_signal_waiter;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_signal_waiter, gt_signal_waiter_clear)

/** The deadline is reported only once. If @p command is not 0, a signal to quit is passed to it
 * instead. */
enum gt_signal_event gt_signal_waiter_wait(struct gt_signal_waiter *waiter, int64_t most_ns,
					   pid_t command);

/** A child that is held before its exec(), so that it can be traced from the start. */
struct gt_held_child {
	pid_t pid;
	int channel;
	const char *name;
};

bool gt_held_child_fork(struct gt_held_child *child, const struct gt_signal_waiter *waiter,
			const struct gt_launch *launch, GError **error);
void gt_held_child_release(const struct gt_held_child *child);

/** Call this once the child has ended. Returns false if its exec() failed. */
bool gt_held_child_finish(const struct gt_held_child *child, GError **error);

#endif
