#ifndef GT_STOP_H
#define GT_STOP_H
#include "common/base/error.h"

/**
 * Stop one thread, call @p while_stopped, and let it go as it was: running, or stopped if a signal
 * had stopped it. The callback runs on a helper thread, the tracer, while the caller waits.
 * If we die at any point the kernel releases the thread, and no signal of its is lost.
 */
bool gt_stop_thread(int pid, int tid, void (*while_stopped)(void *data), void *data,
		    GError **error);

#endif
