/* Saved snapshots and the replies of a runtime's socket, which have one format. */
#include "inspector/frameworks/annotate.h"
#include "inspector/model/reader.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/reports.h"

/* Otherwise the count would refuse each mutation that adds or drops a record. */
static void add_missing_end(GString *text)
{
	int lines = 0;
	for (size_t i = 0; i < text->len; i++)
		lines += text->str[i] == '\n';
	if (!strstr(text->str, "\"end\""))
		g_string_append_printf(text, "{\"type\":\"end\",\"records\":%d}\n", lines - 1);
}

bool fuzz(struct input input)
{
	g_autoptr(GString) text = g_string_new_len((const char *)input.bytes, (gssize)input.size);
	add_missing_end(text);
	g_autoptr(FILE) stream = fmemopen(text->str, text->len, "r");
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	GError *error = NULL;
	if (!accepted(gt_snapshot_read(snapshot, stream, "input", gt_process_annotate, &error),
		      &error))
		return false;
	make_reports(snapshot);
	return true;
}
