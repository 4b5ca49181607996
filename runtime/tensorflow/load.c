/* The probe's entry points: a library has been loaded, or the process has forked. */
#include <errno.h>
#include <pthread.h>

#include "runtime/tensorflow/bindings.h"
#include "runtime/tensorflow/graphs.h"
#include "runtime/tensorflow/loaded.h"
#include "runtime/tensorflow/patch.h"

/*
 * The start-up code of every library calls this function if anything defines it; it is meant for
 * gprof. The loader's lock is held, so no library is half loaded and no other thread is in here.
 * Wrapping dlopen() instead would change whose RUNPATH it searches.
 */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __gmon_start__(void)
{
	int saved_errno = errno;
	unsigned first_new = gt_tfprobe_loaded_update();
	gt_tfprobe_loaded_each(first_new, gt_tfprobe_patch_bind);
	gt_tfprobe_loaded_each(first_new, gt_tfprobe_patch_apply);
	errno = saved_errno;
}

static void reset_after_fork(void)
{
	gt_tfprobe_bindings_after_fork();
	gt_tfprobe_table_after_fork();
	gt_tfprobe_graphs_after_fork();
}

__attribute__((constructor)) static void register_fork_handler(void)
{
	pthread_atfork(NULL, NULL, reset_after_fork);
}
