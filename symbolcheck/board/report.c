#include "symbolcheck/board/report.h"

#include <string.h>

#include "common/base/text.h"

enum {
	FILES_NAMED = 3
};

const char *const gt_check_names[GT_CHECKS] = {
	"processor", "page size", "libraries", "versions", "symbols",	"static TLS", "Python tags",
	"runtime",   "plugins",	  "models",    "run",	   "alignment", "attach",
};

static void defect_free(void *data)
{
	struct gt_defect *defect = data;
	g_free(defect->subject);
	gt_finding_free(defect->finding);
	g_ptr_array_unref(defect->files);
	g_free(defect);
}

struct gt_board_report *gt_board_report_new(const struct gt_board *board, struct gt_rootfs *root)
{
	struct gt_board_report report = {
		board,
		root,
		board ? board->page_size : 0,
		NULL,
		g_ptr_array_new_with_free_func(defect_free),
		g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free),
		g_ptr_array_new_with_free_func(g_free),
		g_ptr_array_new_with_free_func(g_free),
		.by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	return g_memdup2(&report, sizeof report);
}

void gt_board_report_free(struct gt_board_report *report)
{
	if (!report)
		return;
	g_ptr_array_unref(report->defects);
	g_ptr_array_unref(report->gaps);
	for (enum gt_check check = 0; check < GT_CHECKS; check++)
		g_free(report->covered[check]);
	g_hash_table_unref(report->by_key);
	g_ptr_array_unref(report->unchecked);
	g_ptr_array_unref(report->extensions);
	g_free(report->kernel);
	g_free(report);
}

char *gt_board_report_pages(const struct gt_board_report *report)
{
	return g_strdup_printf("the %d KiB pages of %s", report->page_size >> 10,
			       report->kernel ? report->kernel : report->board->name);
}

void gt_board_report_add(struct gt_board_report *report, enum gt_check check, const char *subject,
			 const char *path, struct gt_finding *finding)
{
	if (!finding)
		return;
	g_autofree char *key = g_strjoin(" ", finding->id, subject, NULL);
	struct gt_defect *defect = g_hash_table_lookup(report->by_key, key);
	if (!defect) {
		defect = g_new0(struct gt_defect, 1);
		*defect = (struct gt_defect){ check, g_strdup(subject),
					      .files = g_ptr_array_new_with_free_func(g_free) };
		g_ptr_array_add(report->defects, defect);
		g_hash_table_insert(report->by_key, g_steal_pointer(&key), defect);
	}
	g_ptr_array_add(defect->files, g_strdup(path));
	gt_text_replace(&finding->path, g_strdup(path));
	bool is_better = !defect->finding || finding->severity < defect->finding->severity;
	gt_finding_free(is_better ? defect->finding : finding);
	defect->finding = is_better ? finding : defect->finding;
}

void gt_board_report_add_all(struct gt_board_report *report, enum gt_check check, const char *path,
			     GPtrArray *findings)
{
	while (findings->len) {
		struct gt_finding *finding = g_ptr_array_steal_index(findings, 0);
		g_autofree char *subject = g_strdup(finding->op ? finding->op : path);
		gt_board_report_add(report, check, subject, path, finding);
	}
}

void gt_board_report_set_coverage(struct gt_board_report *report, enum gt_check check,
				  const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	gt_text_replace(&report->covered[check], g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

static int by_weight(const void *a, const void *b)
{
	const struct gt_defect *left = *(void *const *)a, *right = *(void *const *)b;
	int severity = (int)left->finding->severity - (int)right->finding->severity;
	return severity ? severity : (int)left->check - (int)right->check;
}

static void name_files(struct gt_defect *defect)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
	gt_each(char, path, defect->files)
		if (g_hash_table_add(seen, path))
			g_ptr_array_add(files, g_strdup(path));
	g_ptr_array_unref(defect->files);
	defect->files = files;
	g_autofree char *list = gt_text_list(files, FILES_NAMED);
	if (defect->check < GT_CHECK_RUN)
		gt_finding_add_evidence(defect->finding, "In %s.", list);
}

void gt_board_report_conclude(struct gt_board_report *report)
{
	g_ptr_array_sort(report->defects, by_weight);
	gt_each(struct gt_defect, defect, report->defects)
		name_files(defect);
}

GPtrArray *gt_board_report_findings(const struct gt_board_report *report, enum gt_check check)
{
	GPtrArray *findings = g_ptr_array_new();
	gt_each(struct gt_defect, defect, report->defects)
		if (!defect->is_known && (check == GT_CHECKS || defect->check == check))
			g_ptr_array_add(findings, defect->finding);
	return findings;
}

const char *gt_board_report_result(const struct gt_board_report *report, enum gt_check check)
{
	g_autoptr(GPtrArray) findings = gt_board_report_findings(report, check);
	if (gt_findings_have(findings, GT_SEVERITY_ERROR))
		return "fail";
	if (gt_findings_have(findings, GT_SEVERITY_WARNING))
		return "warn";
	return report->covered[check] ? "pass" : NULL;
}
