#include "ui/graphtop/view/metrics.h"

#include <inttypes.h>

#include "common/base/text.h"

enum {
	MOST_SUSPECTS = 64 /**< Each is a time series, of which a server can hold only so many. */
};

int64_t gt_view_oldest_stall_ns(const struct gt_diagnosis *diagnosis)
{
	int64_t oldest_ns = 0;
	gt_each(struct gt_stall, stall, diagnosis->stalls)
		if (diagnosis->verdict == GT_VERDICT_HUNG ||
		    (diagnosis->verdict == GT_VERDICT_UNKNOWN && !stall->is_idle &&
		     stall->motion != GT_MOVING))
			oldest_ns = MAX(oldest_ns, stall->age_ns);
	return oldest_ns;
}

static void begin_metric(GString *text, const char *name, const char *type, const char *help)
{
	g_string_append_printf(text, "# HELP graphtop_%s %s\n# TYPE graphtop_%s %s\n", name, help,
			       name, type);
}

static char *suspect_line(const struct gt_suspect *suspect)
{
	g_autofree char *printable = gt_text_printable(suspect->task ? suspect->task : "");
	g_autoptr(GString) task = g_string_new(printable);
	g_string_replace(task, "\\", "\\\\", 0);
	g_string_replace(task, "\"", "\\\"", 0);
	g_autofree char *pid = suspect->pid > 0 ? g_strdup_printf("%" PRId64, suspect->pid) : NULL;
	return g_strdup_printf("graphtop_suspect{task=\"%s\",pid=\"%s\"} 1\n", task->str,
			       pid ? pid : "");
}

/* A collector refuses the whole file if a series is in it twice. */
static void add_findings(GString *text, const GPtrArray *findings)
{
	g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) suspects = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_finding, finding, findings) {
		g_autofree char *id =
			g_strdup_printf("graphtop_finding{id=\"%s\",severity=\"%s\"} 1\n",
					finding->id, gt_severity_name(finding->severity));
		gt_text_add_once(ids, id);
		gt_each(struct gt_suspect, suspect, finding->suspects) {
			g_autofree char *line = suspect_line(suspect);
			if (finding->severity == GT_SEVERITY_ERROR && suspects->len < MOST_SUSPECTS)
				gt_text_add_once(suspects, line);
		}
	}
	begin_metric(text, "finding", "gauge", "A finding of the last diagnosis.");
	gt_each(char, line, ids)
		g_string_append(text, line);
	begin_metric(text, "suspect", "gauge", "A process or task that is to blame.");
	gt_each(char, line, suspects)
		g_string_append(text, line);
}

char *gt_view_verdict_metrics(const struct gt_diagnosis *diagnosis)
{
	GString *text = g_string_new(NULL);
	begin_metric(text, "verdict", "gauge", "1 for the present verdict, and 0 for the others.");
	for (enum gt_verdict verdict = GT_VERDICT_HUNG; verdict <= GT_VERDICT_UNKNOWN; verdict++)
		g_string_append_printf(text, "graphtop_verdict{verdict=\"%s\"} %d\n",
				       gt_verdict_name(verdict),
				       diagnosis && diagnosis->verdict == verdict);
	g_string_append_printf(text, "graphtop_verdict{verdict=\"ended\"} %d\n", !diagnosis);
	if (diagnosis)
		add_findings(text, diagnosis->findings);
	return g_string_free(text, FALSE);
}

char *gt_view_clock_metrics(int64_t oldest_stall_ns, unsigned hangs)
{
	GString *text = g_string_new(NULL);
	begin_metric(text, "oldest_stall_seconds", "gauge",
		     "The age of the oldest wait that is hung or may be.");
	g_string_append_printf(text, "graphtop_oldest_stall_seconds %" PRId64 "\n",
			       oldest_stall_ns / GT_SECOND);
	begin_metric(text, "hangs_total", "counter", "The hangs that were reported.");
	g_string_append_printf(text, "graphtop_hangs_total %u\n", hangs);
	begin_metric(text, "updated_timestamp_seconds", "gauge", "When this file was written.");
	g_string_append_printf(text, "graphtop_updated_timestamp_seconds %" PRId64 "\n",
			       g_get_real_time() / G_USEC_PER_SEC);
	return g_string_free(text, FALSE);
}
