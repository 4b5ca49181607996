/* What the tracer does with a thread that is about to get SIGBUS or SIGILL. */
#ifndef GT_TRAPS_H
#define GT_TRAPS_H
#include "alignment/run/run.h"

struct gt_traps {
	struct gt_survey *survey;
	const struct gt_trap_options *options;
	bool delivers_all;
	GHashTable *threads; /**< By thread id, the sites that the thread has met. */
};

enum gt_trap_action {
	GT_TRAP_NOT_OURS,
	GT_TRAP_RESUME,
	GT_TRAP_DELIVER,       /**< Deliver the signal, which ends the process. */
	GT_TRAP_HAND_OVER,     /**< Deliver it to the program's own handler. */
	GT_TRAP_STOPPED_AGAIN, /**< The thread has another event to report. */
};

void gt_traps_init(struct gt_traps *traps, struct gt_survey *survey,
		   const struct gt_trap_options *options);
void gt_traps_clear(struct gt_traps *traps);

enum gt_trap_action gt_traps_on_sigbus(struct gt_traps *traps, int tid);
void gt_traps_on_sigill(struct gt_traps *traps, int tid);

/** Drop the sites of a thread that has ended or called exec(). */
void gt_traps_forget(struct gt_traps *traps, int tid);

#endif
