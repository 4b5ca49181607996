#include "ui/graphtop/runtime_options.h"

#include <string.h>

#include "inspector/kernels/dump.h"

enum {
	NATIVE_LIMIT_S = 60,
	EMULATED_LIMIT_S = 600,
	LONGEST_LIMIT_S = 24 * 3600,
};

void gt_runtime_options_init(struct gt_runtime_options *options)
{
	const GOptionEntry table[G_N_ELEMENTS(options->table)] = {
		{ "against", 0, 0, G_OPTION_ARG_FILENAME, &options->against,
		  "A Python, prefix, package directory, library or program (default python3)",
		  "RUNTIME" },
		{ "env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->settings,
		  "Start the runtime with this variable", "NAME=VALUE" },
		{ "plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->plugins,
		  "Load this library of ops first", "SO" },
		{ "root", 0, 0, G_OPTION_ARG_FILENAME, &options->root,
		  "Run the runtime of this directory or archive, under qemu-user", "IMAGE" },
		{ "cpu", 0, 0, G_OPTION_ARG_FILENAME, &options->cpu, "The CPU that QEMU emulates",
		  "MODEL" },
		{ "no-import", 0, 0, G_OPTION_ARG_NONE, &options->no_import,
		  "Open a Python package's library without importing it, which is quicker", NULL },
		{ "timeout", 0, 0, G_OPTION_ARG_FILENAME, &options->timeout,
		  "Give up on the runtime after this long (default 60; 600 with --root)",
		  "SECONDS" },
	};
	*options = (struct gt_runtime_options){ 0 };
	memcpy(options->table, table, sizeof table);
}

void gt_runtime_options_clear(struct gt_runtime_options *options)
{
	g_free(options->against);
	g_free(options->root);
	g_free(options->cpu);
	g_free(options->timeout);
	g_strfreev(options->settings);
	g_strfreev(options->plugins);
}

bool gt_runtime_options_are_given(const struct gt_runtime_options *options)
{
	return options->against || options->root || options->cpu || options->timeout ||
	       options->settings || options->plugins || options->no_import;
}

struct gt_registry *gt_runtime_options_dump(const struct gt_runtime_options *options,
					    const struct gt_command *command, enum gt_exit *status)
{
	struct gt_trial_options trial = {
		.plugins = (const char *const *)options->plugins,
		.skip_python = options->no_import,
		.limit_ns = (options->root ? EMULATED_LIMIT_S : NATIVE_LIMIT_S) * GT_SECOND,
		.cpu = options->cpu,
	};
	const char *bad_setting = gt_host_bad_setting(options->settings);
	if (bad_setting) {
		*status =
			gt_usage_error(command, "--env takes NAME=VALUE, not \"%s\"", bad_setting);
		return NULL;
	}
	if (options->timeout &&
	    (!gt_parse_seconds(options->timeout, LONGEST_LIMIT_S, &trial.limit_ns) ||
	     !trial.limit_ns)) {
		*status = gt_usage_error(command, "--timeout takes seconds above 0, not \"%s\"",
					 options->timeout);
		return NULL;
	}
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_root) root = gt_root_open(options->root, &error);
	g_autoptr(gt_host) host = root ? gt_host_find(root, options->against, options->settings,
						      &gt_tensorflow, &error)
				       : NULL;
	struct gt_registry *registry = host ? gt_registry_dump(host, &trial, &error) : NULL;
	if (!registry)
		*status = gt_failure(error);
	return registry;
}
