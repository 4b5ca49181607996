#include "ui/report/report.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

json_t *gt_report_texts_json(const GPtrArray *texts)
{
	json_t *array = json_array();
	gt_each(char, text, texts)
		json_array_append_new(array, gt_json_text(text));
	return array;
}

json_t *gt_report_finding_json(const struct gt_finding *finding)
{
	json_t *suspects = json_array();
	gt_each(struct gt_suspect, suspect, finding->suspects)
		json_array_append_new(suspects,
				      json_pack("{so* so*}", "pid", gt_json_number(suspect->pid),
						"task", gt_json_text(suspect->task)));
	return json_pack("{ss ss so so so so so so* so*}", "id", finding->id, "severity",
			 gt_severity_name(finding->severity), "summary",
			 gt_json_text(finding->summary), "evidence",
			 gt_report_texts_json(finding->evidence), "advice",
			 gt_json_text(finding->advice), "nodes",
			 gt_report_texts_json(finding->nodes), "suspects", suspects, "path",
			 gt_json_text(finding->path), "op", gt_json_text(finding->op));
}

json_t *gt_report_json(const char *format, const GPtrArray *findings, const GPtrArray *gaps)
{
	json_t *all_findings = json_array(), *all_gaps = json_array();
	for (unsigned i = 0; findings && i < findings->len; i++)
		json_array_append_new(all_findings, gt_report_finding_json(findings->pdata[i]));
	gt_each(struct gt_gap, gap, gaps)
		json_array_append_new(all_gaps,
				      json_pack("{so so so}", "what", gt_json_text(gap->what),
						"why", gt_json_text(gap->why), "remedy",
						gt_json_text(gap->remedy)));
	return json_pack("{ss si so so}", "format", format, "version", GT_REPORT_VERSION,
			 "findings", all_findings, "gaps", all_gaps);
}

static char *dump(json_t *owned, size_t layout)
{
	char *json = json_dumps(owned, layout | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	char *line = g_strconcat(json, "\n", NULL);
	free(json);
	json_decref(owned);
	return line;
}

char *gt_json_report_text(json_t *owned)
{
	return dump(owned, JSON_INDENT(2));
}

void gt_report_put_json_line(struct gt_page *page, json_t *owned)
{
	g_autofree char *text = dump(owned, 0);
	g_string_append(page->text, text);
}

void gt_report_put_json(struct gt_page *page, json_t *owned)
{
	g_autofree char *text = gt_json_report_text(owned);
	g_string_append(page->text, text);
}

void gt_report_summary(struct gt_page *page, const char *indent, const struct gt_finding *finding)
{
	static const enum gt_style styles[] = { GT_RED, GT_YELLOW, GT_DIM };
	gt_page_put(page, GT_PLAIN, "%s", indent);
	gt_page_put(page, styles[finding->severity], "%s:", gt_severity_name(finding->severity));
	gt_page_put(page, GT_PLAIN, " %s", finding->summary);
	gt_page_line(page, GT_DIM, " [%s]", finding->id);
}

void gt_report_finding(struct gt_page *page, const char *indent, const struct gt_finding *finding)
{
	gt_report_summary(page, indent, finding);
	gt_each(char, line, finding->evidence)
		gt_page_line(page, GT_PLAIN, "%s    %s", indent, line);
}

void gt_report_own_advice(struct gt_page *page, const char *indent, const char *advice)
{
	g_auto(GStrv) lines = g_strsplit(advice, "\n", -1);
	gt_page_put(page, GT_PLAIN, "%s", indent);
	gt_page_put(page, GT_BOLD, "What to do:");
	for (char **line = lines; *line; line++) {
		if (line > lines) {
			gt_page_end_line(page);
			gt_page_put(page, GT_PLAIN, "%s%*s", indent, (int)strlen("What to do:"),
				    "");
		}
		gt_page_put(page, GT_PLAIN, " %s", *line);
	}
}

void gt_report_advice(struct gt_page *page, const GPtrArray *findings)
{
	g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_finding, finding, findings)
		if (finding->severity != GT_SEVERITY_NOTE)
			gt_text_add_once(steps, finding->advice);
	if (!steps->len)
		return;
	gt_page_end_line(page);
	gt_page_line(page, GT_BOLD, "What to do");
	for (unsigned i = 0; i < steps->len; i++) {
		g_auto(GStrv) lines = g_strsplit(steps->pdata[i], "\n", -1);
		for (char **line = lines; *line; line++) {
			if (steps->len > 1 && line == lines)
				gt_page_put(page, GT_PLAIN, "%3u. %s", i + 1, *line);
			else
				gt_page_put(page, GT_PLAIN, "%*s%s", steps->len > 1 ? 5 : 2, "",
					    *line);
			gt_page_end_line(page);
		}
	}
}

void gt_report_gaps(struct gt_page *page, const GPtrArray *gaps, unsigned most)
{
	if (gaps->len)
		gt_page_end_line(page);
	for (unsigned i = 0; i < MIN(gaps->len, most); i++) {
		const struct gt_gap *gap = gaps->pdata[i];
		gt_page_put(page, GT_YELLOW, "Not known:");
		gt_page_line(page, GT_PLAIN, " %s: %s", gap->what, gap->why);
		gt_page_line(page, GT_PLAIN, "  To find out: %s", gap->remedy);
	}
	if (gaps->len > most)
		gt_page_line(page, GT_DIM, "%u more gaps are in --json.", gaps->len - most);
}

enum gt_exit gt_report_exit(const GPtrArray *findings, bool is_incomplete, bool strict)
{
	gt_each(struct gt_finding, finding, findings)
		if (finding->severity == GT_SEVERITY_ERROR ||
		    (strict && finding->severity == GT_SEVERITY_WARNING))
			return GT_EXIT_PROBLEM;
	return is_incomplete ? GT_EXIT_INCOMPLETE : GT_EXIT_FINE;
}
