#include "ui/graphtop/alarm.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "common/base/child.h"
#include "common/base/text.h"
#include "inspector/model/writer.h"
#include "ui/cli/output.h"
#include "ui/graphtop/view/stacks.h"
#include "ui/graphtop/view/why.h"

char *gt_alarm_snapshot_path(const char *report, int64_t pid)
{
	return gt_output_is_file(report) ? g_strconcat(report, ".snapshot", NULL)
					 : g_strdup_printf("graphtop-%" PRId64 ".snapshot", pid);
}

static bool write_report(const struct gt_alarm *alarm, const struct gt_diagnosis *diagnosis)
{
	const char *path = alarm->report ? alarm->report : "-";
	g_auto(gt_page) page;
	gt_output_report_init(&page, path);
	if (alarm->as_json || GT_MATCHES(path, "*.json")) {
		json_t *json = gt_view_why_json(diagnosis);
		gt_view_add_stacks_json(json, diagnosis->snapshot);
		if (gt_output_is_file(path))
			gt_report_put_json(&page, json);
		else
			gt_report_put_json_line(&page, json);
	} else if (gt_output_is_file(path)) {
		gt_view_why_whole(&page, diagnosis);
		gt_view_add_stacks(&page, diagnosis->snapshot);
	} else {
		gt_view_why(&page, diagnosis);
	}
	return gt_output_report_write(&page, path) && gt_output_is_file(path);
}

static bool write_snapshot(const struct gt_alarm *alarm, const struct gt_snapshot *snapshot)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = gt_snapshot_write(snapshot);
	if (!gt_save(alarm->snapshot, text, &error))
		gt_print_error(error);
	return !error;
}

void gt_alarm_save(struct gt_alarm *alarm, const struct gt_diagnosis *diagnosis)
{
	alarm->count++;
	// Somebody who waits for the report's file may count on the snapshot being there too.
	alarm->has_snapshot = write_snapshot(alarm, diagnosis->snapshot);
	alarm->has_report = write_report(alarm, diagnosis);
	if (alarm->has_report)
		gt_print_message("the report is in %s", alarm->report);
	if (alarm->has_snapshot)
		gt_print_message("the snapshot is in %s", alarm->snapshot);
}

static char *list_suspects(const struct gt_finding *finding)
{
	GString *pids = g_string_new(NULL);
	gt_each(struct gt_suspect, suspect, finding->suspects)
		if (suspect->pid > 0)
			g_string_append_printf(pids, "%s%" PRId64, pids->len ? " " : "",
					       suspect->pid);
	return g_string_free(pids, FALSE);
}

/* What was read from the job reaches the command only in variables, never in its text. */
void gt_alarm_start_command(struct gt_alarm *alarm, const struct gt_diagnosis *diagnosis)
{
	if (!alarm->command)
		return;
	const struct gt_finding *finding = diagnosis->findings->pdata[0];
	g_autofree char *summary = gt_text_printable(diagnosis->summary),
			*suspects = list_suspects(finding);
	const char *const variables[][2] = {
		{ "GRAPHTOP_REPORT", alarm->has_report ? alarm->report : "" },
		{ "GRAPHTOP_SNAPSHOT", alarm->has_snapshot ? alarm->snapshot : "" },
		{ "GRAPHTOP_FINDING", finding->id },
		{ "GRAPHTOP_SUMMARY", summary },
		{ "GRAPHTOP_SUSPECTS", suspects },
	};
	g_auto(GStrv) environment = g_get_environ();
	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
		environment = g_environ_setenv(environment, variables[i][0], variables[i][1], TRUE);
	g_autoptr(GError) error = NULL;
	char shell[] = "/bin/sh", flag[] = "-c";
	if (!g_spawn_async(NULL, (char *[]){ shell, flag, alarm->command, NULL }, environment,
			   G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &alarm->child, &error))
		gt_print_error(error);
}

void gt_alarm_reap_command(struct gt_alarm *alarm, bool waits)
{
	int status = 0;
	if (!alarm->child || waitpid(alarm->child, &status, waits ? 0 : WNOHANG) == 0)
		return;
	alarm->child = 0;
	g_autofree char *how = gt_child_describe_status(status);
	if (status)
		gt_print_message("the command of --exec %s", how);
}
