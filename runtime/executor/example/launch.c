/* The launcher: it starts the three processes, passes on their failures and cleans up. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/executor/example/example.h"

enum {
	POOL_THREADS = 2
};

static const char *const short_names[ROLE_COUNT] = { "ps", "worker0", "worker1" };
static const char *const task_names[ROLE_COUNT] = {
	"/job:ps/replica:0/task:0",
	"/job:worker/replica:0/task:0",
	"/job:worker/replica:0/task:1",
};

struct job {
	const struct options *options;
	char directory[PATH_MAX];
	char paths[ROLE_COUNT][PATH_MAX + 16];
	struct ex_member members[ROLE_COUNT];
	pid_t pids[ROLE_COUNT]; /**< 0 once it has been waited for. */
	int sockets[ROLE_COUNT];
	sigset_t awaited, original_mask;
	int ending_signal;
};

static bool send_byte(int fd)
{
	return send(fd, "", 1, MSG_NOSIGNAL) == 1;
}

static bool receive_byte(int fd)
{
	char byte;
	return TEMP_FAILURE_RETRY(read(fd, &byte, 1)) == 1;
}

/* ---- In a child ---- */

static bool set_up_task(struct process *process, struct ex_error *error)
{
	struct ex_task_def def = { process->members, ROLE_COUNT, process->role, POOL_THREADS };
	process->task = ex_task_new(&def, error);
	if (!process->task)
		return false;
	if (process->role != PS && process->options->fault != MISSING_KERNEL &&
	    !ex_registry_load(ex_task_registry(process->task), process->options->plugin, error))
		return false;
	return build_model(process, error) && ex_task_listen(process->task, error);
}

static bool run_child(const struct job *job, enum role role, int launcher)
{
	struct process process = { job->options, job->members, role, launcher, NULL };
	struct ex_error error;
	bool ok = set_up_task(&process, &error);
	if (!ok)
		complain("%s: %s", task_names[role], error.message);
	// Nobody starts until all three listen and the READY line is out.
	ok = ok && send_byte(launcher) && receive_byte(launcher);
	if (ok && role == PS)
		ex_task_park(launcher);
	else if (ok)
		ok = train(&process);
	ex_task_free(process.task);
	return ok;
}

/* ---- In the launcher ---- */

static bool start_child(struct job *job, enum role role)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
		complain("cannot make a socket: %s", strerror(errno));
		return false;
	}
	job->sockets[role] = ends[0];
	pid_t parent = getpid(), pid = fork();
	if (pid == 0) {
		for (enum role other = PS; other <= role; other++)
			close(job->sockets[other]);
		sigprocmask(SIG_SETMASK, &job->original_mask, NULL);
		// The launcher may have died before the request took effect.
		bool is_tied = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
		exit(is_tied && run_child(job, role, ends[1]) ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	if (pid < 0)
		complain("cannot start %s: %s", short_names[role], strerror(errno));
	close(ends[1]);
	job->pids[role] = pid > 0 ? pid : 0;
	return pid > 0 && receive_byte(ends[0]);
}

// False if the child has ended badly.
static bool reap(struct job *job, enum role role)
{
	int status;
	if (!job->pids[role] || waitpid(job->pids[role], &status, WNOHANG) <= 0)
		return true;
	job->pids[role] = 0;
	if (WIFSIGNALED(status))
		complain("%s: %s", task_names[role], strsignal(WTERMSIG(status)));
	return status == 0;
}

static bool supervise(struct job *job)
{
	while (job->pids[PS] || job->pids[WORKER0] || job->pids[WORKER1]) {
		int number = sigwaitinfo(&job->awaited, NULL);
		if (number > 0 && number != SIGCHLD) {
			job->ending_signal = number;
			return false;
		}
		if (!reap(job, PS) || !reap(job, WORKER0) || !reap(job, WORKER1))
			return false;
		if (!job->pids[WORKER0] && !job->pids[WORKER1])
			shutdown(job->sockets[PS], SHUT_WR);
	}
	return true;
}

static bool run_job(struct job *job)
{
	if (!start_child(job, PS) || !start_child(job, WORKER0) || !start_child(job, WORKER1))
		return false;
	printf("READY {\"ps\":%d,\"worker0\":%d,\"worker1\":%d}\n", job->pids[PS],
	       job->pids[WORKER0], job->pids[WORKER1]);
	for (enum role role = PS; role < ROLE_COUNT; role++)
		send_byte(job->sockets[role]); // If the child is gone, supervise() says so.
	return supervise(job);
}

static bool make_directory(struct job *job)
{
	const char *parent = getenv("TMPDIR");
	parent = parent && *parent ? parent : "/tmp";
	(void)snprintf(job->directory, sizeof job->directory, "%s/graphtop-example.XXXXXX", parent);
	if (!mkdtemp(job->directory)) {
		complain("cannot make a directory in %s: %s", parent, strerror(errno));
		return false;
	}
	for (enum role role = PS; role < ROLE_COUNT; role++) {
		char *end = stpcpy(job->paths[role], job->directory);
		stpcpy(stpcpy(end, "/"), short_names[role]);
		job->members[role] = (struct ex_member){ task_names[role], job->paths[role] };
	}
	return true;
}

// The workers go first, or they would complain about losing the server.
static void clean_up(const struct job *job)
{
	for (int role = WORKER1; role >= PS; role--) {
		if (job->pids[role] && kill(job->pids[role], SIGKILL) == 0)
			waitpid(job->pids[role], NULL, 0);
		unlink(job->paths[role]);
	}
	rmdir(job->directory);
}

int launch(const struct options *options)
{
	struct job job = { .options = options };
	// Signals that would end the launcher are blocked and waited for, so that it can clean up
	// first.
	static const int signals[] = { SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGTERM };
	(void)signal(SIGCHLD, SIG_DFL);
	sigemptyset(&job.awaited);
	for (size_t i = 0; i < EX_COUNT(signals); i++) {
		struct sigaction action;
		if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&job.awaited, signals[i]);
	}
	sigprocmask(SIG_BLOCK, &job.awaited, &job.original_mask);

	if (!make_directory(&job))
		return EXIT_FAILURE;
	bool ok = run_job(&job);
	clean_up(&job);
	sigprocmask(SIG_SETMASK, &job.original_mask, NULL);
	if (job.ending_signal)
		(void)raise(job.ending_signal);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
