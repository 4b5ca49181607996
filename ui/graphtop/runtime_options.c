#include "ui/graphtop/runtime_options.h"

#include <string.h>

#include "inspector/kernels/formats/cache.h"
#include "ui/cli/status_line.h"

void gt_runtime_options_init(struct gt_runtime_options *options)
{
	*options = (struct gt_runtime_options){ 0 };
	const GOptionEntry table[G_N_ELEMENTS(options->table)] = {
		{ "plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->plugins,
		  "Load this library of ops first", "SO" },
		{ "framework", 0, 0, G_OPTION_ARG_FILENAME, &options->framework,
		  "Which of several runtimes, such as litert or onnxruntime", "NAME" },
		{ "cpu", 0, 0, G_OPTION_ARG_FILENAME, &options->cpu, "The CPU that QEMU emulates",
		  "MODEL" },
		{ "no-import", 0, 0, G_OPTION_ARG_NONE, &options->no_import,
		  "Open a Python package's library without importing it, which is quicker", NULL },
		{ "no-cache", 0, 0, G_OPTION_ARG_NONE, &options->no_cache,
		  "Start the runtime even if its registry is in the cache", NULL },
	};
	memcpy(options->table, table, sizeof table);
	gt_cli_runtime_init(&options->choice);
}

void gt_runtime_options_clear(struct gt_runtime_options *options)
{
	gt_cli_runtime_clear(&options->choice);
	g_free(options->cpu);
	g_free(options->framework);
	g_strfreev(options->plugins);
}

bool gt_runtime_options_are_given(const struct gt_runtime_options *options)
{
	const struct gt_cli_runtime *choice = &options->choice;
	return choice->against || choice->image || choice->timeout || choice->settings ||
	       options->cpu || options->framework || options->no_import;
}

struct gt_registry *gt_runtime_options_dump(struct gt_runtime_options *options,
					    const struct gt_command *command,
					    struct gt_model_file *model, const char *device,
					    enum gt_exit *status)
{
	struct gt_cli_runtime *choice = &options->choice;
	if (!gt_cli_runtime_check(choice, command)) {
		*status = GT_EXIT_USAGE;
		return NULL;
	}
	enum gt_model_family family = model ? model->family : GT_FAMILY_TENSORFLOW;
	if (options->framework && !gt_framework_choice_parse(options->framework, &family)) {
		*status = gt_usage_error(command, "--framework takes " GT_FRAMEWORK_CHOICES);
		return NULL;
	}
	if (model && model->family != family) {
		*status =
			gt_usage_error(command, "%s is a model for %s, not for %s", model->path,
				       gt_family_names[model->family].runtime, options->framework);
		return NULL;
	}
	g_autoptr(GError) error = NULL;
	if (choice->image)
		gt_status_line_show("Reading the image");
	g_autoptr(gt_rootfs) root = gt_rootfs_open(choice->image, &error);
	g_autoptr(GPtrArray) models = g_ptr_array_new();
	g_ptr_array_add(models, model);
	g_autofree char *cache = options->no_cache ? NULL : gt_registry_cache_directory();
	const struct gt_registry_request request = {
		.root = root,
		.against = choice->against,
		.settings = choice->settings,
		.framework = options->framework,
		.trial = { .plugins = (const char *const *)options->plugins,
			   .skip_python = options->no_import,
			   .limit_ns = choice->limit_ns,
			   .cpu = options->cpu },
		.models = model ? models : NULL,
		.device = device,
		.cache = cache,
		.on_step = gt_status_line_show,
	};
	struct gt_registry *registry = root ? gt_registry_request_run(&request, &error) : NULL;
	gt_status_line_show("");
	if (!registry)
		*status = gt_print_error(error);
	return registry;
}
