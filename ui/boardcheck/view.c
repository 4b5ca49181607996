#include "ui/boardcheck/view.h"

#include "preflight/baseline.h"

enum {
	FINDINGS_SHOWN = 20,
	GAPS_SHOWN = 10,
};

_Static_assert((int)GT_BASELINE_VERSION == GT_REPORT_VERSION, "a JSON report serves as a baseline");

static void put_answer(struct gt_page *page, const struct gt_board_report *report,
		       const GPtrArray *findings)
{
	unsigned counts[GT_SEVERITY_NOTE + 1] = { 0 }, known = report->defects->len - findings->len;
	gt_each(struct gt_finding, finding, findings)
		counts[finding->severity]++;
	const struct gt_board *board = report->board;
	unsigned errors = counts[GT_SEVERITY_ERROR], warnings = counts[GT_SEVERITY_WARNING];
	gt_page_put(page,
		    errors		? GT_RED
		    : report->gaps->len ? GT_YELLOW
					: GT_GREEN,
		    "%s:",
		    errors		? "FAIL"
		    : report->gaps->len ? "INCOMPLETE"
					: "PASS");
	gt_page_put(page, GT_PLAIN, " %s has %u%s error%s and %u warning%s on %s",
		    report->root->image ? report->root->image : "This system", errors,
		    known ? " new" : "", errors == 1 ? "" : "s", warnings, warnings == 1 ? "" : "s",
		    board->name);
	if (*board->description)
		gt_page_put(page, GT_PLAIN, " (%s)", board->description);
	gt_page_put(page, GT_PLAIN, ".");
	if (known)
		gt_page_put(page, GT_PLAIN, " The baseline has %u more.", known);
	gt_page_end_line(page);
}

static void put_table(struct gt_page *page, const struct gt_board_report *report)
{
	for (enum gt_check check = 0; check < GT_CHECKS; check++) {
		const char *result = gt_board_report_result(report, check),
			   *covered = report->covered[check];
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

void gt_view_board_report(struct gt_page *page, const struct gt_board_report *report)
{
	g_autoptr(GPtrArray) findings = gt_board_report_findings(report, GT_CHECKS);
	put_answer(page, report, findings);
	gt_page_end_line(page);
	put_table(page, report);
	unsigned total = findings->len;
	g_ptr_array_set_size(findings, (int)MIN(total, FINDINGS_SHOWN));
	gt_each(struct gt_finding, finding, findings) {
		gt_page_end_line(page);
		gt_report_finding(page, "", finding);
	}
	if (total > findings->len)
		gt_page_line(page, GT_DIM, "%u more findings are in --json.",
			     total - findings->len);
	gt_report_gaps(page, report->gaps, GAPS_SHOWN);
	gt_report_advice(page, findings);
}

json_t *gt_view_board_report_json(const struct gt_board_report *report)
{
	json_t *document = gt_report_json(GT_BOARD_REPORT_FORMAT, NULL, report->gaps),
	       *checks = json_array();
	gt_each(struct gt_defect, defect, report->defects) {
		json_t *finding = gt_report_finding_json(defect->finding);
		json_object_update_new(finding, json_pack("{ss so so sb}", "check",
							  gt_check_names[defect->check], "subject",
							  gt_json_text(defect->subject), "files",
							  gt_report_texts_json(defect->files),
							  "known", defect->is_known));
		json_array_append_new(json_object_get(document, "findings"), finding);
	}
	for (enum gt_check check = 0; check < GT_CHECKS; check++)
		if (gt_board_report_result(report, check))
			json_array_append_new(
				checks, json_pack("{ss ss so*}", "name", gt_check_names[check],
						  "result", gt_board_report_result(report, check),
						  "covered", gt_json_text(report->covered[check])));
	gt_json_put(document, "image", gt_json_text(report->root->image));
	gt_json_put(document, "board", json_incref(report->board->document));
	gt_json_put(document, "checks", checks);
	return document;
}
