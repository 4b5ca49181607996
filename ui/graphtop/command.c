#include "ui/graphtop/command.h"

#include "common/process/files.h"
#include "common/rootfs/rootfs.h"
#include "inspector/analyze/diagnosis.h"

enum {
	DEFAULT_WATCH_S = 2,
	LONGEST_WATCH_S = 24 * 3600,
	LONGEST_PATIENCE_S = 366 * 24 * 3600,
};

enum gt_exit gt_print_snapshot(const struct gt_snapshot *snapshot, bool as_json,
			       void (*text_view)(struct gt_page *, const struct gt_snapshot *),
			       json_t *(*json_view)(const struct gt_snapshot *))
{
	enum gt_exit status =
		gt_snapshot_is_incomplete(snapshot) ? GT_EXIT_INCOMPLETE : GT_EXIT_FINE;
	if (as_json)
		return gt_print_json(json_view(snapshot), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	text_view(&page, snapshot);
	return gt_print_text(page.text->str, status);
}

void gt_arguments_clear(struct gt_arguments *arguments)
{
	g_strfreev(arguments->operands);
	gt_rootfs_free(arguments->root);
	g_free(arguments->debuginfod_find);
}

static char *locate_in_root(const void *root, const char *path)
{
	return gt_rootfs_locate(root, path);
}

static bool set_file_search(const char *image, bool debuginfod, struct gt_arguments *arguments,
			    GError **error)
{
	const char *servers = g_getenv("DEBUGINFOD_URLS");
	if (debuginfod && (!servers || !*servers))
		return gt_fail(error, GT_ERROR_IO, "--debuginfod needs servers in DEBUGINFOD_URLS");
	if (debuginfod && !(arguments->debuginfod_find = g_find_program_in_path("debuginfod-find")))
		return gt_fail(error, GT_ERROR_IO,
			       "--debuginfod needs the program debuginfod-find, from elfutils");
	if (image && !(arguments->root = gt_rootfs_open(image, error)))
		return false;
	gt_file_search = (struct gt_file_search){ image ? locate_in_root : NULL, arguments->root,
						  arguments->debuginfod_find };
	return true;
}

bool gt_command_parse(const struct gt_command *command, char **words, unsigned common,
		      const GOptionEntry *own, struct gt_arguments *ret)
{
	g_autofree char *watch = NULL, *patience = NULL, *image = NULL;
	g_autoptr(GError) error = NULL;
	gboolean debuginfod = FALSE;
	const GOptionEntry file_options[] = {
		{ "root", 0, 0, G_OPTION_ARG_FILENAME, &image,
		  "Also look for libraries and debug files in this copy of the target's files",
		  "IMAGE" },
		{ "debuginfod", 0, 0, G_OPTION_ARG_NONE, &debuginfod,
		  "Download missing libraries and symbols from DEBUGINFOD_URLS", NULL },
		{ 0 },
	};
	const GOptionEntry watch_option[] = {
		{ "socket-only", 0, 0, G_OPTION_ARG_NONE, &ret->socket_only,
		  "Ask the runtime's socket, and do not read memory", NULL },
		{ "watch", 0, 0, G_OPTION_ARG_FILENAME, &watch,
		  "Longest time spent telling a stall from progress (default 2; 0 for one look)",
		  "SECONDS" },
		{ 0 },
	};
	const GOptionEntry patience_option[] = {
		{ "patience", 0, 0, G_OPTION_ARG_FILENAME, &patience,
		  "Time after which a wait that might still end counts as hung (default 300)",
		  "SECONDS" },
		{ 0 },
	};
	const GOptionEntry strict_option[] = {
		GT_OPTION_STRICT(&ret->strict),
		{ 0 },
	};
	g_auto(gt_cli) cli = {
		.tables = { own, common & GT_WITH_WATCH ? watch_option : NULL,
			    common & GT_WITH_PATIENCE ? patience_option : NULL,
			    common & GT_WITH_STRICT ? strict_option : NULL,
			    common & GT_WITH_FILES ? file_options : NULL },
		.wraps_a_command = common & GT_WRAPS_A_COMMAND,
	};
	ret->watch_ns = DEFAULT_WATCH_S * GT_SECOND;
	ret->patience_ns = GT_DEFAULT_PATIENCE_NS;
	bool is_parsed = gt_cli_parse(command, words, &cli);
	ret->has_watch = watch != NULL;
	if (!is_parsed)
		ret->status = cli.status;
	else if (!gt_cli_seconds(command, "--watch", watch, LONGEST_WATCH_S, &ret->watch_ns) ||
		 !gt_cli_seconds(command, "--patience", patience, LONGEST_PATIENCE_S,
				 &ret->patience_ns))
		ret->status = GT_EXIT_USAGE;
	else if (common & GT_NEEDS_OPERANDS && !*cli.operands)
		ret->status = gt_usage_error(
			command, "name a pid or a snapshot; `graphtop list` shows candidates");
	else if (!set_file_search(image, debuginfod, ret, &error))
		ret->status = gt_print_error(error);
	else {
		ret->json = cli.json;
		ret->operands = g_steal_pointer(&cli.operands);
		return true;
	}
	return false;
}
