#include "common/base/text.h"
#include "inspector/source/activity.h"
#include "inspector/supervise/observer.h"
#include "ui/graphtop/alarm.h"
#include "ui/graphtop/command.h"
#include "ui/graphtop/tui/tui.h"
#include "ui/graphtop/view/metrics.h"
#include "ui/graphtop/view/why.h"

/* Every write is a sync of the file, which a shared file system feels. */
#define METRICS_PERIOD_NS (15 * GT_SECOND)

struct metrics {
	const char *path;
	char *of_verdict; /**< NULL before the first verdict. */
	int64_t oldest_stall_ns, diagnosed_ns, written_ns;
	bool has_failed;
};

struct watch {
	struct gt_alarm alarm;
	struct metrics metrics;
	const char *verdict; /**< The last one that was printed. */
	/** The process whose hang was last reported, until the job has been well again. */
	int64_t hung_pid, hung_start_ticks;
};

/* A full disk must not end the watch, nor fill the log. */
static void write_metrics(struct metrics *metrics, unsigned hangs)
{
	if (!metrics->path || !metrics->of_verdict)
		return;
	metrics->written_ns = gt_now_ns();
	int64_t since_ns = metrics->oldest_stall_ns ? gt_now_ns() - metrics->diagnosed_ns : 0;
	g_autofree char *of_clock =
		gt_view_clock_metrics(metrics->oldest_stall_ns + since_ns, hangs);
	g_autofree char *text = g_strconcat(metrics->of_verdict, of_clock, NULL);
	g_autoptr(GError) error = NULL;
	if (!gt_save_shared(metrics->path, text, &error) && !metrics->has_failed)
		gt_print_error(error);
	metrics->has_failed = error != NULL;
}

static void set_metrics(struct metrics *metrics, const struct gt_diagnosis *diagnosis)
{
	gt_text_replace(&metrics->of_verdict, gt_view_verdict_metrics(diagnosis));
	metrics->oldest_stall_ns = diagnosis ? gt_view_oldest_stall_ns(diagnosis) : 0;
	metrics->diagnosed_ns = gt_now_ns();
}

/* Without a diagnosis, the line says that the job has ended. */
static void print_line(const struct gt_diagnosis *diagnosis, bool as_json)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time = g_date_time_format(now, "%FT%T%:z");
	const char *ended = "no process of the job is left.";
	g_auto(gt_page) page;
	gt_page_init(&page);
	if (as_json) {
		const struct gt_finding *finding = diagnosis ? gt_at(diagnosis->findings, 0) : NULL;
		const char *verdict = diagnosis ? gt_verdict_name(diagnosis->verdict) : "ended";
		gt_report_put_json_line(
			&page, json_pack("{ss ss ss so ss*}", "format", "graphtop-watch", "time",
					 time, "verdict", verdict, "summary",
					 gt_json_text(diagnosis ? diagnosis->summary : ended),
					 "finding", finding ? finding->id : NULL));
	} else {
		gt_page_put(&page, GT_DIM, "%s ", time);
		if (diagnosis)
			gt_view_headline(&page, diagnosis);
		else
			gt_page_line(&page, GT_BOLD, "ENDED: %s", ended);
	}
	gt_print_text(page.text->str, GT_EXIT_FINE);
}

/* A hang is a new one if the job was well in between, or has been restarted. */
static bool is_new_hang(struct watch *watch, const struct gt_diagnosis *diagnosis)
{
	if (diagnosis->verdict == GT_VERDICT_UNKNOWN || diagnosis->verdict == GT_VERDICT_ERROR)
		return false;
	if (diagnosis->verdict != GT_VERDICT_HUNG) {
		watch->hung_pid = 0;
		return false;
	}
	const struct gt_process *process =
		((struct gt_stall *)diagnosis->stalls->pdata[0])->process;
	bool is_new = !watch->hung_pid;
	if (!is_new)
		is_new = process->start_ticks > watch->hung_start_ticks &&
			 !gt_activity_from_kernel((int)watch->hung_pid, watch->hung_start_ticks)
				  .is_alive;
	if (is_new) {
		watch->hung_pid = process->pid;
		watch->hung_start_ticks = process->start_ticks;
	}
	return is_new;
}

static void take_verdict(struct watch *watch, const struct gt_diagnosis *diagnosis)
{
	const char *verdict = gt_verdict_name(diagnosis->verdict);
	bool is_alarming = is_new_hang(watch, diagnosis);
	if (is_alarming || g_strcmp0(verdict, watch->verdict) != 0)
		print_line(diagnosis, watch->alarm.as_json);
	watch->verdict = verdict;
	if (is_alarming)
		gt_alarm_save(&watch->alarm, diagnosis);
	// A liveness probe may end the job as soon as the metrics tell of the hang.
	set_metrics(&watch->metrics, diagnosis);
	write_metrics(&watch->metrics, watch->alarm.count);
	if (is_alarming)
		gt_alarm_start_command(&watch->alarm, diagnosis);
}

static enum gt_exit follow(struct watch *watch, struct gt_observer *observer)
{
	for (enum gt_observation seen; (seen = gt_observer_step(observer)) != GT_OBSERVED_END;) {
		gt_alarm_reap_command(&watch->alarm, false);
		if (seen == GT_OBSERVED_VERDICT)
			take_verdict(watch, gt_observer_diagnosis(observer));
		else if (gt_now_ns() - watch->metrics.written_ns >= METRICS_PERIOD_NS)
			write_metrics(&watch->metrics, watch->alarm.count);
		if (watch->alarm.count && !watch->alarm.command)
			return GT_EXIT_PROBLEM;
	}
	print_line(NULL, watch->alarm.as_json);
	set_metrics(&watch->metrics, NULL);
	write_metrics(&watch->metrics, watch->alarm.count);
	gt_alarm_reap_command(&watch->alarm, true);
	return GT_EXIT_FINE;
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_autofree char *interval = NULL, *report = NULL, *metrics = NULL, *exec = NULL;
	const GOptionEntry options[] = {
		{ "interval", 0, 0, G_OPTION_ARG_FILENAME, &interval,
		  "Time between samples (default 2, or more for a large job)", "SECONDS" },
		{ "report", 0, 0, G_OPTION_ARG_FILENAME, &report,
		  "At a hang, write the diagnosis to FILE and a snapshot to FILE.snapshot",
		  "FILE" },
		{ "metrics", 0, 0, G_OPTION_ARG_FILENAME, &metrics,
		  "Keep the verdict in FILE, in Prometheus's text format", "FILE" },
		{ "exec", 0, 0, G_OPTION_ARG_FILENAME, &exec,
		  "At a hang, run COMMAND with /bin/sh and go on, instead of exiting with 1",
		  "COMMAND" },
		{ 0 },
	};
	g_auto(gt_arguments) arguments = { 0 };
	int64_t interval_ns = GT_ABSENT, pid;
	if (!gt_command_parse(command, words, GT_WITH_PATIENCE, options, &arguments))
		return arguments.status;
	if (!gt_cli_seconds(command, "--interval", interval, GT_LONGEST_INTERVAL_S, &interval_ns))
		return GT_EXIT_USAGE;
	if (metrics && !gt_output_is_file(metrics))
		return gt_usage_error(command, "--metrics takes a file, not standard output");
	g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int64_t));
	for (char **word = arguments.operands; *word; word++) {
		if (!gt_operand_parse_pid(*word, &pid))
			return gt_usage_error(command, "\"%s\" is not a pid", *word);
		gt_number_add(pids, pid);
	}
	if (!pids->len)
		return gt_usage_error(command, "name a pid; `graphtop list` shows candidates");

	g_autoptr(GError) error = NULL;
	if (!gt_output_check(report, &error) || !gt_output_check(metrics, &error))
		return gt_print_error(error);
	// A probe must not act on the verdict about an earlier job.
	if (metrics)
		unlink(metrics);
	g_autoptr(gt_observer) observer = gt_observer_new(
		pids, interval ? MAX(interval_ns, GT_SHORTEST_INTERVAL_NS) : GT_ABSENT,
		arguments.patience_ns, &error);
	if (!observer)
		return gt_print_error(error);
	g_autofree char *snapshot = gt_alarm_snapshot_path(report, gt_number_at(pids, 0));
	struct watch watch = { .alarm = { report, snapshot, exec, .as_json = arguments.json },
			       .metrics = { .path = metrics } };
	enum gt_exit status = follow(&watch, observer);
	g_free(watch.metrics.of_verdict);
	return status;
}

const struct gt_command gt_command_watch = { "watch", "PID...",
					     "Stay beside a running job, and report when it hangs.",
					     run };
