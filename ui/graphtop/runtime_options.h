/* The options with which `kernels` and `registry` name a runtime to start. */
#ifndef GT_RUNTIME_OPTIONS_H
#define GT_RUNTIME_OPTIONS_H
#include "inspector/kernels/formats/runtime.h"
#include "ui/cli/runtime.h"

struct gt_runtime_options {
	struct gt_cli_runtime choice;
	char *cpu, *framework, **plugins;
	gboolean no_import, no_cache;
	GOptionEntry table[6]; /**< The options that set the members above. */
};

#define GT_RUNTIME_TABLES(options)                                                                 \
	(options).choice.naming, (options).choice.rooting, (options).table, (options).choice.timing

void gt_runtime_options_init(struct gt_runtime_options *options);
void gt_runtime_options_clear(struct gt_runtime_options *options);
typedef struct gt_runtime_options gt_runtime_options;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_runtime_options, gt_runtime_options_clear)

/** Whether any of the options was given, apart from --plugin and --no-cache. */
bool gt_runtime_options_are_given(const struct gt_runtime_options *options);

/**
 * Start the runtime and read its registry. On failure, print why and set @p status. @p model and
 * @p device may be NULL; see struct gt_registry_request.
 */
struct gt_registry *gt_runtime_options_dump(struct gt_runtime_options *options,
					    const struct gt_command *command,
					    struct gt_model_file *model, const char *device,
					    enum gt_exit *status);

#endif
