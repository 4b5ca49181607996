#include "tests/unit/support.h"

#include <string.h>

#include "inspector/frameworks/annotate.h"
#include "inspector/model/reader.h"

struct gt_snapshot *read_snapshot(const char *text, GError **error)
{
	g_autoptr(FILE) stream = fmemopen((void *)text, strlen(text), "r");
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	return gt_snapshot_read(snapshot, stream, "test", gt_process_annotate, error)
		       ? g_steal_pointer(&snapshot)
		       : NULL;
}

struct gt_snapshot *make_snapshot(const char *records)
{
	int count = 0;
	for (const char *at = records; *at; at++)
		count += *at == '\n';
	g_autofree char *text = g_strdup_printf(
		"{'type':'hello','format':'graphtop','major':1}\n%s{'type':'end','records':%d}\n",
		records, count);
	g_autoptr(GError) error = NULL;
	struct gt_snapshot *snapshot = read_snapshot(g_strdelimit(text, "'", '"'), &error);
	if (!snapshot)
		fail_msg("%s", error->message);
	return snapshot;
}

char *golden_text(const char *name)
{
	g_autofree char *path = g_build_filename(GT_FIXTURES, "snapshots", name, NULL);
	char *text = NULL;
	assert_true(g_file_get_contents(path, &text, NULL, NULL));
	return text;
}
