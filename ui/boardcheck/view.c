#include "ui/boardcheck/report.h"

enum {
	FINDINGS_SHOWN = 20,
	GAPS_SHOWN = 10,
};

GPtrArray *gt_board_report_findings(const struct gt_board_report *preflight, enum gt_check check)
{
	GPtrArray *findings = g_ptr_array_new();
	gt_each(struct gt_defect, defect, preflight->defects)
		if (!defect->is_known && (check == GT_CHECKS || defect->check == check))
			g_ptr_array_add(findings, defect->finding);
	return findings;
}

const char *gt_board_report_result(const struct gt_board_report *preflight, enum gt_check check)
{
	g_autoptr(GPtrArray) findings = gt_board_report_findings(preflight, check);
	if (gt_findings_have(findings, GT_SEVERITY_ERROR))
		return "fail";
	if (gt_findings_have(findings, GT_SEVERITY_WARNING))
		return "warn";
	return preflight->covered[check] ? "pass" : NULL;
}

static void put_answer(struct gt_page *page, const struct gt_board_report *preflight,
		       const GPtrArray *findings)
{
	unsigned counts[GT_SEVERITY_NOTE + 1] = { 0 },
					   known = preflight->defects->len - findings->len;
	gt_each(struct gt_finding, finding, findings)
		counts[finding->severity]++;
	const struct gt_board *board = preflight->board;
	unsigned errors = counts[GT_SEVERITY_ERROR], warnings = counts[GT_SEVERITY_WARNING];
	gt_page_put(page,
		    errors		   ? GT_RED
		    : preflight->gaps->len ? GT_YELLOW
					   : GT_GREEN,
		    "%s:",
		    errors		   ? "FAIL"
		    : preflight->gaps->len ? "INCOMPLETE"
					   : "PASS");
	gt_page_put(page, GT_PLAIN, " %s has %u%s error%s and %u warning%s on %s",
		    preflight->root->image ? preflight->root->image : "This system", errors,
		    known ? " new" : "", errors == 1 ? "" : "s", warnings, warnings == 1 ? "" : "s",
		    board->name);
	if (*board->description)
		gt_page_put(page, GT_PLAIN, " (%s)", board->description);
	gt_page_put(page, GT_PLAIN, ".");
	if (known)
		gt_page_put(page, GT_PLAIN, " The baseline has %u more.", known);
	gt_page_end_line(page);
}

static void put_table(struct gt_page *page, const struct gt_board_report *preflight)
{
	for (enum gt_check check = 0; check < GT_CHECKS; check++) {
		const char *result = gt_board_report_result(preflight, check),
			   *covered = preflight->covered[check];
		if (!result)
			continue;
		gt_page_put(page,
			    *result == 'f'   ? GT_RED
			    : *result == 'w' ? GT_YELLOW
					     : GT_GREEN,
			    "  %s", result);
		gt_page_put(page, GT_PLAIN, "  %-12s", gt_check_names[check]);
		gt_page_line(page, GT_DIM, " %s", covered ? covered : "");
	}
}

void gt_view_board_report(struct gt_page *page, const struct gt_board_report *preflight)
{
	g_autoptr(GPtrArray) findings = gt_board_report_findings(preflight, GT_CHECKS);
	put_answer(page, preflight, findings);
	gt_page_end_line(page);
	put_table(page, preflight);
	unsigned total = findings->len;
	g_ptr_array_set_size(findings, (int)MIN(total, FINDINGS_SHOWN));
	gt_each(struct gt_finding, finding, findings) {
		gt_page_end_line(page);
		gt_report_finding(page, "", finding);
	}
	if (total > findings->len)
		gt_page_line(page, GT_DIM, "%u more findings are in --json.",
			     total - findings->len);
	gt_report_gaps(page, preflight->gaps, GAPS_SHOWN);
	gt_report_advice(page, findings);
}

json_t *gt_view_board_report_json(const struct gt_board_report *preflight)
{
	json_t *report = gt_report_json(GT_BOARD_REPORT_FORMAT, NULL, preflight->gaps),
	       *checks = json_array();
	gt_each(struct gt_defect, defect, preflight->defects) {
		json_t *finding = gt_report_finding_json(defect->finding);
		json_object_update_new(finding, json_pack("{ss so so sb}", "check",
							  gt_check_names[defect->check], "subject",
							  gt_json_text(defect->subject), "files",
							  gt_report_texts_json(defect->files),
							  "known", defect->is_known));
		json_array_append_new(json_object_get(report, "findings"), finding);
	}
	for (enum gt_check check = 0; check < GT_CHECKS; check++)
		if (gt_board_report_result(preflight, check))
			json_array_append_new(
				checks,
				json_pack("{ss ss so*}", "name", gt_check_names[check], "result",
					  gt_board_report_result(preflight, check), "covered",
					  gt_json_text(preflight->covered[check])));
	gt_json_put(report, "image", gt_json_text(preflight->root->image));
	gt_json_put(report, "board", json_incref(preflight->board->document));
	gt_json_put(report, "checks", checks);
	return report;
}
