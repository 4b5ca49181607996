#include "ui/cli/runtime.h"

enum {
	NATIVE_LIMIT_S = 60,
	EMULATED_LIMIT_S = 600,
	LONGEST_LIMIT_S = 24 * 3600,
};

void gt_cli_runtime_init(struct gt_cli_runtime *choice)
{
	*choice = (struct gt_cli_runtime){
		.naming = { { "against", 0, 0, G_OPTION_ARG_FILENAME, &choice->against,
			      "A Python, prefix, package, wheel, library or program (default "
			      "python3)",
			      "RUNTIME" },
			    { "env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &choice->settings,
			      "A variable that the runtime starts with", "NAME=VALUE" } },
		.rooting = { { "root", 0, 0, G_OPTION_ARG_FILENAME, &choice->image,
			       "The root file system that holds the runtime", "IMAGE" } },
		.timing = { { "timeout", 0, 0, G_OPTION_ARG_FILENAME, &choice->timeout,
			      "Give up on a start or a load after this long (default 60; 600 in an "
			      "image)",
			      "SECONDS" } },
	};
}

void gt_cli_runtime_clear(struct gt_cli_runtime *choice)
{
	g_free(choice->against);
	g_free(choice->image);
	g_free(choice->timeout);
	g_strfreev(choice->settings);
}

bool gt_cli_runtime_check(struct gt_cli_runtime *choice, const struct gt_command *command)
{
	choice->limit_ns = (choice->image ? EMULATED_LIMIT_S : NATIVE_LIMIT_S) * GT_SECOND;
	if (!gt_cli_settings(command, choice->settings) ||
	    !gt_cli_seconds(command, "--timeout", choice->timeout, LONGEST_LIMIT_S,
			    &choice->limit_ns))
		return false;
	if (!choice->limit_ns)
		gt_usage_error(command, "--timeout takes seconds above 0");
	return choice->limit_ns;
}
