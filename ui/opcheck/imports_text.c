#include "common/base/text.h"
#include "ui/opcheck/view.h"

enum {
	GAPS_SHOWN = 10,
	NAMES_SHOWN = 12,
};

static const char *outcome_of(const struct gt_import_result *result)
{
	if (!result->loads && result->may_fail_late)
		return "will not work";
	if (!result->loads)
		return result->was_tried ? "did not import" : "will not import";
	if (gt_findings_have(result->findings, GT_SEVERITY_ERROR))
		return result->was_tried ? "imported, but a part of it will not load"
					 : "will import, but a part of it will not load";
	return result->was_tried ? "imported" : result->is_unseen ? "may import" : "will import";
}

static void put_result(struct gt_page *page, const struct gt_import_result *result)
{
	const struct gt_package *package = result->package;
	gt_page_line(page,
		     gt_findings_have(result->findings, GT_SEVERITY_ERROR) ? GT_RED : GT_GREEN,
		     "%s%s%s %s.", result->name, package ? " " : "",
		     package ? package->version : "", outcome_of(result));
	gt_each(struct gt_finding, finding, result->findings)
		gt_report_finding(page, "  ", finding);
}

static void put_summary(struct gt_page *page, const struct gt_imports_report *report)
{
	g_autoptr(GPtrArray) failing = g_ptr_array_new();
	g_autoptr(GPtrArray) sound = g_ptr_array_new();
	gt_each(struct gt_import_result, result, report->results)
		g_ptr_array_add(gt_findings_have(result->findings, GT_SEVERITY_ERROR) ? failing
										      : sound,
				result->name);
	g_autofree char *names = gt_text_list(failing->len ? failing : sound, NAMES_SHOWN);
	const char *python = report->installation->program;
	unsigned total = report->results->len;
	if (failing->len)
		gt_page_line(page, GT_RED, "%u of %u modules %s broken in %s: %s.", failing->len,
			     total, failing->len == 1 ? "is" : "are", python, names);
	else if (total)
		gt_page_line(page, GT_GREEN, "All %u modules import in %s: %s.", total, python,
			     names);
	else
		gt_page_line(page, GT_GREEN, "%s has no package with native code.", python);
}

static bool have_same_cause(const struct gt_import_result *a, const struct gt_import_result *b)
{
	const struct gt_finding *left = gt_at(a->findings, 0), *right = gt_at(b->findings, 0);
	return !a->loads && !b->loads && b->findings->len == 1 &&
	       g_str_equal(left->summary, right->summary) &&
	       g_str_equal(left->advice, right->advice);
}

/* Failures come first, and a package that fails only through another is listed with that one. */
static void put_groups(struct gt_page *page, const GPtrArray *results)
{
	g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
	for (int loads = false; loads <= true; loads++)
		gt_each(struct gt_import_result, result, results) {
			if (result->loads != loads || !result->findings->len ||
			    g_hash_table_contains(reported, result))
				continue;
			g_autoptr(GPtrArray) group = g_ptr_array_new();
			const struct gt_import_result *leader = result;
			gt_each(struct gt_import_result, other, results)
				if (have_same_cause(result, other) &&
				    g_hash_table_add(reported, other)) {
					g_ptr_array_add(group, other->name);
					leader = other->is_origin && !leader->is_origin ? other
											: leader;
				}
			g_ptr_array_remove(group, leader->name);
			gt_page_end_line(page);
			put_result(page, leader);
			g_autofree char *list = gt_text_list(group, NAMES_SHOWN);
			if (group->len)
				gt_page_line(page, GT_PLAIN, "  The same goes for %s.", list);
		}
}

void gt_view_imports(struct gt_page *page, const struct gt_imports_report *report,
		     const GPtrArray *findings)
{
	if (report->results->len == 1) {
		put_result(page, report->results->pdata[0]);
	} else {
		put_summary(page, report);
		put_groups(page, report->results);
	}
	gt_report_gaps(page, report->batch->gaps, GAPS_SHOWN);
	gt_report_advice(page, findings);
}
