#include "ui/graphtop/runtime_options.h"

#include "inspector/kernels/tensorflow/dump.h"

void gt_runtime_options_init(struct gt_runtime_options *options)
{
	*options =
		(struct gt_runtime_options){ .table = {
						     { "plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY,
						       &options->plugins,
						       "Load this library of ops first", "SO" },
						     { "cpu", 0, 0, G_OPTION_ARG_FILENAME,
						       &options->cpu, "The CPU that QEMU emulates",
						       "MODEL" },
						     { "no-import", 0, 0, G_OPTION_ARG_NONE,
						       &options->no_import,
						       "Open a Python package's library without "
						       "importing it, which is quicker",
						       NULL },
					     } };
	gt_cli_runtime_init(&options->choice);
}

void gt_runtime_options_clear(struct gt_runtime_options *options)
{
	gt_cli_runtime_clear(&options->choice);
	g_free(options->cpu);
	g_strfreev(options->plugins);
}

bool gt_runtime_options_are_given(const struct gt_runtime_options *options)
{
	const struct gt_cli_runtime *choice = &options->choice;
	return choice->against || choice->image || choice->timeout || choice->settings ||
	       options->cpu || options->no_import;
}

struct gt_registry *gt_runtime_options_dump(struct gt_runtime_options *options,
					    const struct gt_command *command, enum gt_exit *status)
{
	struct gt_cli_runtime *choice = &options->choice;
	if (!gt_cli_runtime_check(choice, command)) {
		*status = GT_EXIT_USAGE;
		return NULL;
	}
	struct gt_trial_options trial = {
		.plugins = (const char *const *)options->plugins,
		.skip_python = options->no_import,
		.limit_ns = choice->limit_ns,
		.cpu = options->cpu,
	};
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_rootfs) root = gt_rootfs_open(choice->image, &error);
	g_autoptr(gt_installation) installation =
		root ? gt_installation_find(root, choice->against, choice->settings,
					    &gt_tensorflow_files, &error)
		     : NULL;
	struct gt_registry *registry =
		installation ? gt_registry_dump(installation, &trial, &error) : NULL;
	if (!registry)
		*status = gt_print_error(error);
	return registry;
}
