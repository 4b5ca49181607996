#include "tests/fuzz/reports.h"

#include "inspector/frameworks/annotate.h"
#include "inspector/model/reader.h"
#include "inspector/model/writer.h"
#include "ui/graphtop/view/dot.h"
#include "ui/graphtop/view/processes.h"
#include "ui/graphtop/view/stacks.h"
#include "ui/graphtop/view/why.h"

void make_reports(const struct gt_snapshot *snapshot)
{
	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
	g_auto(gt_page) page = { g_string_new(NULL), false };
	gt_view_why(&page, diagnosis);
	gt_view_stacks(&page, snapshot);
	gt_view_list(&page, snapshot);
	g_assert(g_utf8_validate(page.text->str, -1, NULL) && !strchr(page.text->str, '\033'));
	json_t *json = gt_view_why_json(diagnosis);
	g_assert(json);
	json_decref(json);
	g_free(gt_view_dot(diagnosis));

	g_autofree char *saved = gt_snapshot_write(snapshot);
	g_autoptr(FILE) stream = fmemopen(saved, strlen(saved), "r");
	g_autoptr(gt_snapshot) again = gt_snapshot_new();
	GError *error = NULL;
	gt_snapshot_read(again, stream, "what was saved", gt_process_annotate, &error);
	g_assert_no_error(error);
}
