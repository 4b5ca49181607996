/*
 * Counting the programs that are started, so that one which loads no handler is reported as a gap.
 * Under qemu-user none loads it, because exec leaves the emulator.
 */
#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "alignment/handler/handler.h"

static struct gt_spool *spool;

static struct {
	typeof(execve) *execve, *execvpe;
	typeof(posix_spawn) *posix_spawn, *posix_spawnp;
	typeof(system) *system;
	typeof(popen) *popen;
} real;

/* Look up libc's functions early, since dlsym() may not be called after a fork. */
void gt_exec_counter_init(struct gt_spool *counts)
{
	spool = counts;
	real.execve = dlsym(RTLD_NEXT, "execve");
	real.execvpe = dlsym(RTLD_NEXT, "execvpe");
	real.posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
	real.posix_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
	real.system = dlsym(RTLD_NEXT, "system");
	real.popen = dlsym(RTLD_NEXT, "popen");
}

static void count(int change)
{
	if (!real.popen)
		gt_exec_counter_init(NULL);
	if (spool)
		spool->starts += (uint32_t)change;
}

/* An exec that returns has failed. */
static int replace(bool searches, const char *path, char *const *words, char *const *environment)
{
	count(1);
	int result = (searches ? real.execvpe : real.execve)(path, words, environment);
	count(-1);
	return result;
}

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): it loses track of a list that is passed on
static int replace_by_list(bool searches, bool has_environment, const char *path, const char *first,
			   va_list rest)
{
	va_list ahead;
	va_copy(ahead, rest);
	size_t length = 1;
	for (const char *word = first; word; word = va_arg(ahead, char *))
		length++;
	va_end(ahead);
	char *words[length];
	words[0] = (char *)first;
	for (size_t i = 1; i < length; i++)
		words[i] = va_arg(rest, char *);
	return replace(searches, path, words, has_environment ? va_arg(rest, char **) : environ);
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int execve(const char *path, char *const words[], char *const environment[])
{
	return replace(false, path, words, environment);
}

int execvpe(const char *name, char *const words[], char *const environment[])
{
	return replace(true, name, words, environment);
}

int execv(const char *path, char *const words[])
{
	return replace(false, path, words, environ);
}

int execvp(const char *name, char *const words[])
{
	return replace(true, name, words, environ);
}

#define DEFINE_EXEC_BY_LIST(function, searches, has_environment)                                   \
	int function(const char *path, const char *first, ...)                                     \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, first);                                                             \
		int result = replace_by_list(searches, has_environment, path, first, rest);        \
		va_end(rest);                                                                      \
		return result;                                                                     \
	}
DEFINE_EXEC_BY_LIST(execl, false, false)
DEFINE_EXEC_BY_LIST(execle, false, true)
DEFINE_EXEC_BY_LIST(execlp, true, false)

#define DEFINE_SPAWN(function)                                                                     \
	int function(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,      \
		     const posix_spawnattr_t *attributes, char *const words[],                     \
		     char *const environment[])                                                    \
	{                                                                                          \
		count(1);                                                                          \
		int failure = real.function(pid, path, actions, attributes, words, environment);   \
		count(failure ? -1 : 0);                                                           \
		return failure;                                                                    \
	}
DEFINE_SPAWN(posix_spawn)
DEFINE_SPAWN(posix_spawnp)

int system(const char *command)
{
	count(1);
	return real.system(command);
}

FILE *popen(const char *command, const char *mode)
{
	count(1);
	return real.popen(command, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
