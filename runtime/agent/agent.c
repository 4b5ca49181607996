/*
 * Preloaded into a runtime's program in place of its main(): loads plugins as the runtime would,
 * and writes down what is registered. common/installed/agent.h has the protocol.
 */
#include "common/installed/agent.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/agent/facts.h"

typedef int main_function(int, char **, char **);

static const char *directory;
static main_function *real_main;
static void *api = RTLD_DEFAULT;
static unsigned limit_s;

static int create(int number, const char *what)
{
	char path[PATH_MAX];
	(void)snprintf(path, sizeof path, "%s/%d.%s", directory, number, what);
	return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

static void write_reply(int number, const char *what, const void *bytes, size_t size)
{
	int fd = create(number, what);
	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size || close(fd) != 0) {
		perror(directory);
		_exit(EXIT_FAILURE);
	}
}

static void write_registry(int number)
{
	void *(*new_status)(void) = dlsym(api, "TF_NewStatus");
	struct tf_buffer *(*all_ops)(void) = dlsym(api, "TF_GetAllOpList");
	struct tf_buffer *(*all_kernels)(void *) = dlsym(api, "TF_GetAllRegisteredKernels");
	const struct tf_buffer *ops = all_ops ? all_ops() : NULL;
	if (ops)
		write_reply(number, GT_AGENT_OPS, ops->data, ops->length);
	const struct tf_buffer *kernels =
		all_kernels && new_status ? all_kernels(new_status()) : NULL;
	if (kernels)
		write_reply(number, GT_AGENT_KERNELS, kernels->data, kernels->length);
}

/*
 * Load the plugin, and return NULL or the error. TF_LoadLibrary is preferred to dlopen() because it
 * also reports ops that TensorFlow refuses to register.
 */
static const char *try_plugin(const char *path)
{
	void *(*new_status)(void) = dlsym(api, "TF_NewStatus");
	void *(*load_library)(const char *, void *) = dlsym(api, "TF_LoadLibrary");
	const char *(*message)(void *) = dlsym(api, "TF_Message");
	if (!new_status || !load_library || !message)
		return dlopen(path, RTLD_NOW | RTLD_LOCAL) ? NULL : dlerror();
	void *status = new_status();
	return load_library(path, status) ? NULL : message(status);
}

static void load(int number, const char *path)
{
	write_reply(number, GT_AGENT_BEGAN, "", 0);
	alarm(limit_s);
	const char *problem = try_plugin(path);
	if (!problem)
		write_registry(number);
	alarm(0);
	write_reply(number, GT_AGENT_RESULT, problem, problem ? strlen(problem) : 0);
}

static void load_in_child(int number, const char *path)
{
	pid_t child = fork();
	if (child == 0) {
		int log = create(number, GT_AGENT_LOG);
		dup2(log, STDOUT_FILENO);
		dup2(log, STDERR_FILENO);
		load(number, path);
		_exit(EXIT_SUCCESS);
	}
	int status;
	if (child > 0 && waitpid(child, &status, 0) == child)
		write_reply(number, GT_AGENT_STATUS, &status, sizeof status);
}

/* The registry is written once more, because the first session registers kernels too. */
static void describe(int number)
{
	write_reply(number, GT_AGENT_BEGAN, "", 0);
	alarm(limit_s);
	int fd = create(number, GT_AGENT_FACTS);
	const char *problem = gt_agent_write_facts(api, fd);
	close(fd);
	write_registry(number);
	write_reply(number, GT_AGENT_RESULT, problem, problem ? strlen(problem) : 0);
}

static void open_library(const char *path, int mode)
{
	if (dlopen(path, RTLD_NOW | mode))
		return;
	const char *problem = dlerror();
	write_reply(0, GT_AGENT_RESULT, problem, strlen(problem));
	_exit(EXIT_SUCCESS);
}

static void find_api(const char *path)
{
	void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	if (library && dlsym(library, "TF_LoadLibrary"))
		api = library;
}

/* Python calls this through ctypes once it has imported the framework. */
__attribute__((visibility("default"))) _Noreturn void gt_agent_obey(void);

static FILE *request;
static char *command;

static bool read_command(void)
{
	static size_t capacity;
	return getdelim(&command, &capacity, '\0', request) > 0;
}

void gt_agent_obey(void)
{
	int plugins = 0;
	do {
		const char *argument = command + 1;
		switch (*command) {
		case GT_AGENT_OPEN:
			open_library(argument, RTLD_LOCAL);
			break;
		case GT_AGENT_OPEN_GLOBAL:
			open_library(argument, RTLD_GLOBAL);
			break;
		case GT_AGENT_FIND:
			find_api(argument);
			break;
		case GT_AGENT_READY:
			limit_s = (unsigned)strtoul(argument, NULL, 10);
			write_registry(0);
			write_reply(0, GT_AGENT_RESULT, "", 0);
			break;
		case GT_AGENT_LOAD:
			load(++plugins, argument);
			break;
		case GT_AGENT_LOAD_ALONE:
			load_in_child(++plugins, argument);
			break;
		case GT_AGENT_DESCRIBE:
			describe(++plugins);
			break;
		default:
			break;
		}
	} while (read_command());
	_exit(EXIT_SUCCESS);
}

static int agent_main(int count, char **words, char **environment)
{
	(void)count, (void)environment;
	char path[PATH_MAX];
	(void)snprintf(path, sizeof path, "%s/request", directory);
	request = fopen(path, "re");
	if (!request || !read_command())
		return EXIT_FAILURE;
	write_reply(0, GT_AGENT_BEGAN, "", 0);
	unsetenv(GT_AGENT_DIRECTORY); // Programs that the runtime starts must run normally.
	if (*command != GT_AGENT_IMPORT)
		gt_agent_obey();
	return real_main(3, (char *[]){ words[0], "-c", command + 1, NULL }, environ);
}

/* By main(), the constructors of the program and of all its libraries have run. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((visibility("default"))) int __libc_start_main(main_function *main, int count,
							     char **words, void *init, void *fini,
							     void *loader_fini, void *stack)
{
	__typeof__(__libc_start_main) *start = dlsym(RTLD_NEXT, "__libc_start_main");
	directory = getenv(GT_AGENT_DIRECTORY);
	real_main = main;
	return start(directory ? agent_main : main, count, words, init, fini, loader_fini, stack);
}
