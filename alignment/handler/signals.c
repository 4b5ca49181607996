#include <dlfcn.h>
#include <stddef.h>

#include "alignment/handler/handler.h"

typedef int mask_function(int how, const sigset_t *set, sigset_t *before);

static void (*our_handler)(int number, siginfo_t *info, void *context);
static struct sigaction program_actions[2];

static struct {
	int (*sigaction)(int number, const struct sigaction *action, struct sigaction *before);
	sighandler_t (*signal)(int number, sighandler_t handler);
	sighandler_t (*sysv_signal)(int number, sighandler_t handler);
	mask_function *sigprocmask, *pthread_sigmask;
} real;

/* Look up libc's functions early, since a signal handler may call them but not dlsym(). */
static void find_real(void)
{
	if (real.sigaction)
		return;
	real.signal = dlsym(RTLD_NEXT, "signal");
	real.sysv_signal = dlsym(RTLD_NEXT, "__sysv_signal");
	real.sigprocmask = dlsym(RTLD_NEXT, "sigprocmask");
	real.pthread_sigmask = dlsym(RTLD_NEXT, "pthread_sigmask");
	real.sigaction = dlsym(RTLD_NEXT, "sigaction");
}

/* Returns the action that the program asked for, or NULL for a signal that we do not intercept. */
static struct sigaction *program_action(int number)
{
	bool is_ours = our_handler && (number == SIGBUS || number == SIGILL);
	return is_ours ? &program_actions[number == SIGILL] : NULL;
}

bool gt_signals_program_handles(int number)
{
	sighandler_t handler = program_actions[number == SIGILL].sa_handler;
	return handler != SIG_DFL && handler != SIG_IGN;
}

/* No other handler may interrupt ours, for it could fault too. */
static void install(int number)
{
	int wanted =
		gt_signals_program_handles(number)
			? program_actions[number == SIGILL].sa_flags & (SA_ONSTACK | SA_RESTART)
			: SA_RESTART;
	struct sigaction action = { .sa_sigaction = our_handler, .sa_flags = SA_SIGINFO | wanted };
	sigfillset(&action.sa_mask);
	sigdelset(&action.sa_mask, SIGSEGV);
	real.sigaction(number, &action, NULL);
}

void gt_signals_take(void (*handler)(int number, siginfo_t *info, void *context))
{
	find_real();
	our_handler = handler;
	real.sigaction(SIGBUS, NULL, program_action(SIGBUS));
	real.sigaction(SIGILL, NULL, program_action(SIGILL));
	install(SIGBUS);
	install(SIGILL);
}

void gt_signals_pass_on(int number, siginfo_t *info, void *context)
{
	struct sigaction *kept = &program_actions[number == SIGILL], action = *kept;
	if (!gt_signals_program_handles(number)) {
		// A fault cannot be ignored. We raise it, since the kernel may have moved the PC
		// past the instruction.
		if (action.sa_handler == SIG_DFL || info->si_code > 0) {
			real.sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
			(void)raise(number);
		}
		return;
	}
	if (action.sa_flags & SA_RESETHAND)
		kept->sa_handler = SIG_DFL;
	sigset_t mask = ((ucontext_t *)context)->uc_sigmask;
	sigorset(&mask, &mask, &action.sa_mask);
	if (!(action.sa_flags & SA_NODEFER))
		sigaddset(&mask, number);
	real.sigprocmask(SIG_SETMASK, &mask, NULL);
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(number, info, context);
	else
		action.sa_handler(number);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
	find_real();
	struct sigaction *kept = program_action(number), copy = { 0 };
	if (action)
		copy = *action;
	if (!kept) {
		if (our_handler)
			sigdelset(&copy.sa_mask, SIGBUS);
		return real.sigaction(number, action ? &copy : NULL, before);
	}
	if (before)
		*before = *kept;
	if (action) {
		*kept = copy;
		install(number);
	}
	return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags)
{
	struct sigaction before;
	sigaction(number, &(struct sigaction){ .sa_handler = handler, .sa_flags = (int)flags },
		  &before);
	return before.sa_handler;
}

sighandler_t signal(int number, sighandler_t handler)
{
	find_real();
	return program_action(number) ? set_handler(number, handler, SA_RESTART)
				      : real.signal(number, handler);
}

/* glibc's headers turn signal() into this function in strict ISO C. */
sighandler_t __sysv_signal(int number, sighandler_t handler)
{
	find_real();
	return program_action(number) ? set_handler(number, handler, SA_RESETHAND | SA_NODEFER)
				      : real.sysv_signal(number, handler);
}

/* A fault in a thread that blocks SIGBUS would kill the process without a word. */
static int set_mask(mask_function *function, int how, const sigset_t *set, sigset_t *before)
{
	if (!set || !our_handler || how == SIG_UNBLOCK)
		return function(how, set, before);
	sigset_t copy = *set;
	sigdelset(&copy, SIGBUS);
	return function(how, &copy, before);
}

int sigprocmask(int how, const sigset_t *set, sigset_t *before)
{
	find_real();
	return set_mask(real.sigprocmask, how, set, before);
}

/* Before glibc 2.34 the real function is in libpthread, which may not be loaded yet. */
int pthread_sigmask(int how, const sigset_t *set, sigset_t *before)
{
	find_real();
	return set_mask(real.pthread_sigmask ? real.pthread_sigmask : real.sigprocmask, how, set,
			before);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
