#include "common/process/contain.h"

#include <glib.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

static const int fault_signals[] = { SIGSEGV, SIGBUS, SIGFPE };
static struct sigaction previous_actions[NSIG];
static _Thread_local sigjmp_buf *volatile recovery;

static void on_fault(int number, siginfo_t *info, G_GNUC_UNUSED void *context)
{
	bool was_sent = info->si_code <= 0;
	if (recovery && !was_sent)
		siglongjmp(*recovery, 1);
	// A real fault happens again when we return, and then meets the previous handler.
	sigaction(number, &previous_actions[number], NULL);
	if (was_sent)
		(void)raise(number);
}

/* With SA_NODEFER the jump has no signal mask to restore, so a call costs no system call. */
static void install_handlers(void)
{
	const struct sigaction action = { .sa_sigaction = on_fault,
					  .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK };
	for (size_t i = 0; i < G_N_ELEMENTS(fault_signals); i++)
		sigaction(fault_signals[i], &action, &previous_actions[fault_signals[i]]);
}

bool gt_contain_faults(void (*function)(void *data), void *data)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, install_handlers);
	sigjmp_buf here;
	if (sigsetjmp(here, 0)) {
		recovery = NULL;
		return false;
	}
	recovery = &here;
	function(data);
	recovery = NULL;
	return true;
}
