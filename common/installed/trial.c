#include "common/installed/trial.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "common/base/child.h"
#include "common/installed/agent.h"
#include "common/rootfs/emulator.h"

/* The agent replaces main(), so any dynamic program will do when the runtime is only a library. */
#define ANY_PROGRAM "/usr/bin/env"

static void step_free(void *data)
{
	struct gt_trial_step *step = data;
	g_free(step->message);
	g_free(step->output);
	g_free(step->facts);
	g_bytes_unref(step->ops);
	g_bytes_unref(step->kernels);
	g_free(step);
}

static void add_order(GString *request, enum gt_agent_order order, const char *argument)
{
	g_string_append_c(g_string_append(g_string_append_c(request, order), argument), '\0');
}

static void add_import(GString *request, const struct gt_installation *installation,
		       const char *afterwards)
{
	g_autofree char *code =
		g_strdup_printf("import sys\nsys.path[:1] = []\n%s%s\nimport "
				"ctypes\n%s\nctypes.CDLL(None).gt_agent_obey()",
				installation->framework ? "import " : "",
				installation->framework ? installation->framework->module : "",
				afterwards ? afterwards : "");
	add_order(request, GT_AGENT_IMPORT, code);
}

static GString *make_request(const struct gt_installation *installation,
			     const struct gt_trial_options *options)
{
	GString *request = g_string_new(NULL);
	bool imports = installation->is_python && !options->skip_python;
	if (imports)
		add_import(request, installation, options->after_import);
	gt_each(struct gt_installation_library, library, installation->libraries) {
		if (!imports)
			add_order(request,
				  library->is_global ? GT_AGENT_OPEN_GLOBAL : GT_AGENT_OPEN,
				  library->path);
		add_order(request, GT_AGENT_FIND, library->path);
	}
	g_autofree char *seconds =
		g_strdup_printf("%d", (int)((options->limit_ns + GT_SECOND - 1) / GT_SECOND));
	add_order(request, GT_AGENT_READY, seconds);
	for (const char *const *plugin = options->plugins; plugin && *plugin; plugin++) {
		g_autofree char *path = g_canonicalize_filename(*plugin, NULL);
		add_order(request, options->separately ? GT_AGENT_LOAD_ALONE : GT_AGENT_LOAD, path);
	}
	if (options->describe)
		add_order(request, GT_AGENT_DESCRIBE, "");
	return request;
}

static char *answer(const struct gt_scratch *scratch, unsigned number, const char *what,
		    size_t *size)
{
	g_autofree char *path = g_strdup_printf("%s/%u.%s", scratch->path, number, what);
	return gt_rootfs_read(gt_rootfs_local(), path, size);
}

static GBytes *answer_bytes(const struct gt_scratch *scratch, unsigned number, const char *what)
{
	size_t size = 0;
	char *bytes = answer(scratch, number, what, &size);
	return bytes ? g_bytes_new_take(bytes, size) : NULL;
}

static struct gt_trial_step *read_step(const struct gt_scratch *scratch, unsigned number,
				       const struct gt_child *child)
{
	struct gt_trial_step *step = g_new0(struct gt_trial_step, 1);
	size_t size = 0;
	g_autofree char *began = answer(scratch, number, GT_AGENT_BEGAN, NULL);
	g_autofree char *result = answer(scratch, number, GT_AGENT_RESULT, NULL);
	g_autofree char *own_status = answer(scratch, number, GT_AGENT_STATUS, &size);
	char *log = answer(scratch, number, GT_AGENT_LOG, NULL);
	step->output = log ? log : g_strdup(child->output);
	int status = child->status;
	if (own_status && size == sizeof status)
		memcpy(&status, own_status, sizeof status);

	if (result && *result) {
		step->end = GT_TRIAL_REFUSED;
		step->message = g_steal_pointer(&result);
	} else if (result) {
		step->ops = answer_bytes(scratch, number, GT_AGENT_OPS);
		step->kernels = answer_bytes(scratch, number, GT_AGENT_KERNELS);
		step->facts = answer(scratch, number, GT_AGENT_FACTS, NULL);
	} else if (!began && number > 0) {
		step->end = GT_TRIAL_NOT_TRIED;
	} else if ((child->timed_out && !own_status) ||
		   (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)) {
		step->end = GT_TRIAL_TIMED_OUT;
	} else {
		step->end = GT_TRIAL_CRASHED;
		step->message = gt_child_describe_status(status);
		step->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	}
	return step;
}

static char **quiet_environment(const struct gt_installation *installation)
{
	char **environment = g_strdupv(installation->environment);
	environment = g_environ_setenv(environment, "NO_GCE_CHECK", "true", FALSE);
	environment = g_environ_setenv(environment, "TF_CPP_MIN_LOG_LEVEL", "2", FALSE);
	return g_environ_setenv(environment, "PYTHONDONTWRITEBYTECODE", "1", TRUE);
}

GPtrArray *gt_trial_run(const struct gt_installation *installation,
			const struct gt_trial_options *options, GError **error)
{
	if (installation->is_python && !installation->program) {
		gt_fail(error, GT_ERROR_FORMAT, "%s is not installed in a Python, so it cannot run",
			installation->given);
		return NULL;
	}
	g_autoptr(gt_scratch) scratch = gt_scratch_new(error);
	if (!scratch)
		return NULL;
	g_autoptr(GString) request = make_request(installation, options);
	g_autofree char *path = g_build_filename(scratch->path, "request", NULL);
	g_auto(GStrv) environment = g_environ_setenv(quiet_environment(installation),
						     GT_AGENT_DIRECTORY, scratch->path, TRUE);
	const struct gt_guest guest = { installation->root, options->cpu, options->page_size,
					NULL };
	const char *words[] = { installation->program ? installation->program : ANY_PROGRAM, NULL };
	g_auto(gt_launch) launch = { 0 };
	if (!g_file_set_contents(path, request->str, (gssize)request->len, error) ||
	    !gt_guest_launch(&guest, words, environment, GT_AGENT_LIBRARY, &launch, error))
		return NULL;

	unsigned plugins = options->plugins ? g_strv_length((char **)options->plugins) : 0;
	// The agent ends a plugin that hangs. Our own limit is for one that ignores its alarm.
	g_auto(gt_child) child = { 0 };
	if (!gt_launch_run(&launch, options->limit_ns * (1 + plugins), &child, error))
		return NULL;
	g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(step_free);
	for (unsigned i = 0; i <= plugins + options->describe; i++)
		g_ptr_array_add(steps, read_step(scratch, i, &child));
	const struct gt_trial_step *start = steps->pdata[0];
	if (start->end == GT_TRIAL_LOADED || !launch.warning)
		return g_steal_pointer(&steps);
	gt_fail(error, GT_ERROR_DENIED, "%s did not start, but %s", installation->given,
		launch.warning);
	return NULL;
}

bool gt_trial_import(const struct gt_installation *installation, const char *module,
		     int64_t limit_ns, struct gt_child *ret, GError **error)
{
	// The current directory is taken off the path, as the prediction does not look there.
	const char *words[] = {
		installation->program, "-c",
		"import sys; sys.path[:] = filter(None, sys.path); __import__(sys.argv[1])", module,
		NULL
	};
	g_auto(GStrv) environment = quiet_environment(installation);
	const struct gt_guest guest = { .root = installation->root };
	g_auto(gt_launch) launch = { 0 };
	if (!gt_guest_launch(&guest, words, environment, NULL, &launch, error) ||
	    !gt_launch_run(&launch, limit_ns, ret, error))
		return false;
	return ret->status == 0 || !launch.warning ||
	       gt_fail(error, GT_ERROR_DENIED, "%s did not import, but %s", module, launch.warning);
}
