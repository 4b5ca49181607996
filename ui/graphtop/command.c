#include "ui/graphtop/command.h"

enum {
	DEFAULT_WATCH_S = 2,
	LONGEST_WATCH_S = 24 * 3600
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
}

bool gt_command_parse(const struct gt_command *command, char **words, unsigned common,
		      const GOptionEntry *own, struct gt_arguments *ret)
{
	g_autofree char *watch = NULL;
	const GOptionEntry watch_option[] = {
		{ "socket-only", 0, 0, G_OPTION_ARG_NONE, &ret->socket_only,
		  "Ask the runtime's socket, and do not read memory", NULL },
		{ "watch", 0, 0, G_OPTION_ARG_FILENAME, &watch,
		  "Longest time spent telling a stall from progress (default 2; 0 for one look)",
		  "SECONDS" },
		{ 0 },
	};
	const GOptionEntry strict_option[] = {
		{ "strict", 0, 0, G_OPTION_ARG_NONE, &ret->strict, "Exit with 1 on a warning too",
		  NULL },
		{ 0 },
	};
	g_auto(gt_cli) cli = {
		.tables = { own, common & GT_WITH_WATCH ? watch_option : NULL,
			    common & GT_WITH_STRICT ? strict_option : NULL },
		.wraps_a_command = common & GT_WRAPS_A_COMMAND,
	};
	ret->watch_ns = DEFAULT_WATCH_S * GT_SECOND;
	if (!gt_cli_parse(command, words, &cli))
		ret->status = cli.status;
	else if (watch && !gt_parse_seconds(watch, LONGEST_WATCH_S, &ret->watch_ns))
		ret->status =
			gt_usage_error(command, "--watch takes seconds from 0 to %d, not \"%s\"",
				       LONGEST_WATCH_S, watch);
	else if (common & GT_NEEDS_OPERANDS && !*cli.operands)
		ret->status = gt_usage_error(
			command, "name a pid or a snapshot; `graphtop list` shows candidates");
	else {
		ret->json = cli.json;
		ret->operands = g_steal_pointer(&cli.operands);
		return true;
	}
	return false;
}
