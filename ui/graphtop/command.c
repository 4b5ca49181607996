#include "ui/graphtop/command.h"

#include <errno.h>
#include <stdlib.h>

#include "common/text.h"

enum {
	DEFAULT_WATCH_S = 2,
	LONGEST_WATCH_S = 24 * 3600
};

void gt_print_message(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *text = gt_text_printable(message);
	(void)fprintf(stderr, "graphtop: %s\n", text);
}

enum gt_exit gt_usage_error(const struct gt_command *command, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	gt_print_message("%s", message);
	(void)fprintf(stderr, "Try `graphtop %s%s--help`.\n", command ? command->name : "",
		      command ? " " : "");
	return GT_EXIT_USAGE;
}

enum gt_exit gt_failure(const GError *error)
{
	gt_print_message("%s", error->message);
	return GT_EXIT_CANNOT_INSPECT;
}

enum gt_exit gt_print_text(const char *text, enum gt_exit status)
{
	if (fputs(text, stdout) >= 0 && fflush(stdout) == 0)
		return status;
	g_autoptr(GError) error = NULL;
	gt_fail(&error, GT_ERROR_IO, "cannot write to standard output: %s", g_strerror(errno));
	return gt_failure(error);
}

char *gt_json_report_text(json_t *owned)
{
	char *json =
		json_dumps(owned, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	char *line = g_strconcat(json, "\n", NULL);
	free(json);
	json_decref(owned);
	return line;
}

enum gt_exit gt_print_json(json_t *owned, enum gt_exit status)
{
	g_autofree char *text = gt_json_report_text(owned);
	return gt_print_text(text, status);
}

enum gt_exit gt_print_version(void)
{
	return gt_print_text("graphtop " GT_VERSION "\n", GT_EXIT_FINE);
}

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

bool gt_parse_seconds(const char *text, int most, int64_t *ret)
{
	char *end;
	double seconds = g_ascii_strtod(text, &end);
	if (end == text || *end || !(seconds >= 0 && seconds <= most))
		return false;
	*ret = (int64_t)(seconds * GT_SECOND);
	return true;
}

bool gt_command_parse(const struct gt_command *command, char **words, unsigned common,
		      const GOptionEntry *own, struct gt_arguments *ret)
{
	gboolean version = FALSE;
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
	const GOptionEntry general[] = {
		{ "json", 0, 0, G_OPTION_ARG_NONE, &ret->json, "Print JSON", NULL },
		{ "version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL },
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &ret->operands, NULL,
		  command->operands },
		{ 0 },
	};
	g_autofree char *program = g_strconcat("graphtop ", command->name, NULL);
	g_set_prgname(program);
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_strict_posix(context, common & GT_WRAPS_A_COMMAND ? TRUE : FALSE);
	ret->watch_ns = DEFAULT_WATCH_S * GT_SECOND;
	if (own)
		g_option_context_add_main_entries(context, own, NULL);
	if (common & GT_WITH_WATCH)
		g_option_context_add_main_entries(context, watch_option, NULL);
	if (common & GT_WITH_STRICT)
		g_option_context_add_main_entries(context, strict_option, NULL);
	g_option_context_add_main_entries(context, general, NULL);

	g_autoptr(GError) error = NULL;
	g_auto(GStrv) copy = g_strdupv(words);
	if (!g_option_context_parse_strv(context, &copy, &error))
		ret->status = gt_usage_error(command, "%s", error->message);
	else if (version)
		ret->status = gt_print_version();
	else if (watch && !gt_parse_seconds(watch, LONGEST_WATCH_S, &ret->watch_ns))
		ret->status =
			gt_usage_error(command, "--watch takes seconds from 0 to %d, not \"%s\"",
				       LONGEST_WATCH_S, watch);
	else if (common & GT_NEEDS_OPERANDS && !ret->operands)
		ret->status = gt_usage_error(
			command, "name a pid or a snapshot; `graphtop list` shows candidates");
	else {
		ret->operands = ret->operands ? ret->operands : g_new0(char *, 1);
		return true;
	}
	return false;
}
