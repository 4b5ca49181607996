#include "preflight/baseline.h"

#include "common/base/paste.h"
#include "common/base/text.h"

json_t *gt_baseline_read(const char *path, GError **error)
{
	g_autoptr(json_t) report = gt_paste_read_json(path, error);
	if (!report)
		return NULL;
	const char *format = NULL;
	int version = 0;
	json_unpack(report, "{ss si}", "format", &format, "version", &version);
	if (g_strcmp0(format, GT_BOARD_REPORT_FORMAT) != 0 ||
	    !json_is_array(json_object_get(report, "findings")))
		gt_fail(error, GT_ERROR_FORMAT, "%s is not what `boardcheck --json` prints", path);
	else if (version != GT_BASELINE_VERSION)
		gt_fail(error, GT_ERROR_FORMAT,
			"%s is of version %d, which this program cannot read", path, version);
	else
		return g_steal_pointer(&report);
	return NULL;
}

/* Bad UTF-8 is repaired as it is in JSON, so that keys match those from the baseline. */
static char *key_of(const char *id, const char *subject, const char *path, const char *severity)
{
	g_autofree char *key = g_strjoin("\n", id, subject, path, severity, NULL);
	return gt_text_repair(key, -1);
}

void gt_baseline_apply(const json_t *baseline, struct gt_board_report *report)
{
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	size_t i, j;
	json_t *finding, *files, *file;
	json_array_foreach(json_object_get(baseline, "findings"), i, finding) {
		const char *id, *subject, *severity;
		if (json_unpack(finding, "{ss ss ss so}", "id", &id, "subject", &subject,
				"severity", &severity, "files", &files) == 0)
			json_array_foreach(files, j, file)
				g_hash_table_add(known, key_of(id, subject, json_string_value(file),
							       severity));
	}
	gt_each(struct gt_defect, defect, report->defects) {
		unsigned old = 0;
		const char *new_file = NULL;
		gt_each(char, path, defect->files) {
			g_autofree char *same = key_of(defect->finding->id, defect->subject, path,
						       gt_severity_name(defect->finding->severity));
			g_autofree char *worse = key_of(defect->finding->id, defect->subject, path,
							gt_severity_name(GT_SEVERITY_ERROR));
			bool is_old = g_hash_table_contains(known, same) ||
				      g_hash_table_contains(known, worse);
			old += is_old;
			new_file = is_old || new_file ? new_file : path;
		}
		defect->is_known = !new_file;
		if (new_file && old)
			gt_finding_add_evidence(defect->finding,
						"The baseline has this cause, but not for %s.",
						new_file);
	}
}
