/* The command line of graphtop-example. */
#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/executor/example/example.h"

enum {
	EXIT_USAGE = 2
};

static const char help[] =
	"Usage: graphtop-example [OPTION]...\n"
	"Train a linear model on a parameter server and two workers, for graphtop to watch.\n"
	"\n"
	"  --steps N      train exactly N steps, not until the loss converges\n"
	"  --pause-ms N   sleep between steps\n"
	"  --plugin PATH  load the model's kernels from PATH\n"
	"  --retry        repeat a step that fails, instead of exiting\n"
	"  --fault NAME   go wrong, and ignore --steps:\n"
	"      uneven-shards   hang, because worker 1 runs out of data\n"
	"      lock-cycle      hang, because two steps take two mutexes in opposite orders\n"
	"      dead-fetch      fail, because the loss is in a branch that is not taken\n"
	"      lost-wakeup     fail, because the executor does not run a node that is ready\n"
	"      missing-kernel  fail, because the plugin is not loaded\n"
	"  --help         show this text\n"
	"  --version      show the version\n";

static bool parse_number(const char *option, const char *text, int32_t least, int32_t *ret)
{
	char *end;
	long long number = strtoll(text, &end, 10);
	if (end == text || *end || number < least || number > INT32_MAX) {
		complain("%s needs a number from %d to %d, not '%s'", option, least, INT32_MAX,
			 text);
		return false;
	}
	*ret = (int32_t)number;
	return true;
}

static bool parse_fault(const char *text, enum fault *ret)
{
	static const char *const names[FAULT_COUNT] = {
		[UNEVEN_SHARDS] = "uneven-shards",   [LOCK_CYCLE] = "lock-cycle",
		[DEAD_FETCH] = "dead-fetch",	     [LOST_WAKEUP] = "lost-wakeup",
		[MISSING_KERNEL] = "missing-kernel",
	};
	for (enum fault fault = NO_FAULT + 1; fault < FAULT_COUNT; fault++) {
		if (strcmp(names[fault], text) == 0) {
			*ret = fault;
			return true;
		}
	}
	complain("there is no fault called '%s'", text);
	return false;
}

static bool parse_option(int option, struct options *options)
{
	switch (option) {
	case 's':
		return parse_number("--steps", optarg, 1, &options->steps);
	case 'p':
		return parse_number("--pause-ms", optarg, 0, &options->pause_ms);
	case 'f':
		return parse_fault(optarg, &options->fault);
	case 'l':
		options->plugin = optarg;
		return true;
	case 'r':
		options->retry = true;
		return true;
	default:
		return false; // getopt_long() has said why.
	}
}

// NULL, with errno set, if the program cannot tell where it is.
static const char *default_plugin(void)
{
	static char path[PATH_MAX + 64];
	char program[PATH_MAX];
	if (!realpath("/proc/self/exe", program))
		return NULL;
	(void)snprintf(path, sizeof path, "%s/../" GT_LIBDIR "/graphtop/ex_linear.so",
		       dirname(program));
	return path;
}

static int usage_error(void)
{
	complain("try --help");
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	static const struct option known[] = {
		{ "steps", required_argument, NULL, 's' },
		{ "pause-ms", required_argument, NULL, 'p' },
		{ "plugin", required_argument, NULL, 'l' },
		{ "retry", no_argument, NULL, 'r' },
		{ "fault", required_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	// Whoever reads the READY line from a pipe needs it at once.
	(void)setvbuf(stdout, NULL, _IOLBF, 0);
	struct options options = { 0 };
	for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
		if (option == 'h' || option == 'V') {
			printf("%s", option == 'h' ? help : "graphtop-example " GT_VERSION "\n");
			return EXIT_SUCCESS;
		}
		if (!parse_option(option, &options))
			return usage_error();
	}
	if (optind < argc) {
		complain("unexpected argument '%s'", argv[optind]);
		return usage_error();
	}
	// Training must not end before the fault begins, nor while a failed step is retried.
	if (options.fault != NO_FAULT)
		options.steps = INT32_MAX;
	if (!options.plugin)
		options.plugin = default_plugin();
	if (!options.plugin) {
		complain("cannot find this program, so give --plugin: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	return launch(&options);
}
