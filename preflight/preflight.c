#include "preflight/preflight.h"

#include "common/rootfs/emulator.h"
#include "preflight/baseline.h"
#include "preflight/steps.h"
#include "symbolcheck/board/files.h"

static char **absolute_paths(char **given, const struct gt_rootfs *root)
{
	char **paths = g_strdupv(given);
	for (char **path = paths; path && *path; path++) {
		g_autofree char *relative = *path;
		*path = g_canonicalize_filename(relative, root->image ? "/" : NULL);
	}
	return paths;
}

/* What a plugin is compiled for matters even if only other files are named. */
static void add_plugins_to_paths(struct gt_preflight *preflight)
{
	for (char **plugin = preflight->plugins; preflight->paths && plugin && *plugin; plugin++)
		if (gt_rootfs_test(preflight->root, *plugin, G_FILE_TEST_EXISTS)) {
			unsigned count = g_strv_length(preflight->paths);
			preflight->paths = g_renew(char *, preflight->paths, count + 2);
			preflight->paths[count] = g_strdup(*plugin);
			preflight->paths[count + 1] = NULL;
		}
}

static bool open_image(struct gt_preflight *preflight, const struct gt_board *board, GError **error)
{
	const struct gt_preflight_options *options = preflight->options;
	options->on_step("Reading the image");
	g_autofree char *platforms = gt_board_platforms(board);
	const struct gt_rootfs_choice choice = { options->partition, options->platform, platforms };
	struct gt_rootfs *root = gt_rootfs_open_choice(options->image, &choice, error);
	if (!root)
		return false;
	preflight->root = root;
	preflight->batch = gt_batch_new(root, options->against, options->settings);
	preflight->batch->stays_in_root = true;
	preflight->environment = gt_guest_environment_with(root, options->settings);
	preflight->paths = absolute_paths(options->paths, root);
	preflight->plugins = absolute_paths(options->plugins, root);
	add_plugins_to_paths(preflight);
	return true;
}

struct gt_preflight *gt_preflight_run(const struct gt_board *board,
				      const struct gt_preflight_options *options, GError **error)
{
	g_autoptr(gt_preflight) preflight = g_new0(struct gt_preflight, 1);
	preflight->options = options;
	// Unpacking an image is slow, so a bad model or registry is refused first.
	if (!gt_preflight_read_models(preflight, error) || !open_image(preflight, board, error))
		return NULL;
	preflight->report = gt_board_report_new(board, preflight->root);

	gt_preflight_find_runtime(preflight);
	const struct gt_file_checks checks = { preflight->paths, preflight->environment,
					       preflight->runtime, options->on_file };
	if (!gt_board_check_files(preflight->report, preflight->batch->system, &checks, error) ||
	    (options->run && !gt_preflight_plant_traps(preflight, error)) ||
	    !gt_preflight_check_runtime(preflight, error))
		return NULL;
	if (options->run)
		gt_preflight_run_smoke_commands(preflight);
	if (options->this_board)
		gt_preflight_check_device(preflight);

	gt_board_report_conclude(preflight->report);
	if (options->baseline)
		gt_baseline_apply(options->baseline, preflight->report);
	return g_steal_pointer(&preflight);
}

void gt_preflight_free(struct gt_preflight *preflight)
{
	if (!preflight)
		return;
	gt_board_report_free(preflight->report);
	gt_batch_free(preflight->batch);
	gt_rootfs_free(preflight->root);
	g_clear_pointer(&preflight->models, g_ptr_array_unref);
	gt_registry_free(preflight->saved_registry);
	g_strfreev(preflight->paths);
	g_strfreev(preflight->plugins);
	g_strfreev(preflight->environment);
	g_free(preflight);
}
