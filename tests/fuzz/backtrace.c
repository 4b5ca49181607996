/* The output of gdb's `thread apply all bt`, as people paste it. */
#include "inspector/source/backtrace.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/reports.h"

bool fuzz(struct input input)
{
	g_autoptr(FILE) stream = fopen(input_as_file(input), "re");
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	GError *error = NULL;
	if (!accepted(gt_snapshot_or_backtrace_read(snapshot, stream, "input", &error), &error))
		return false;
	make_reports(snapshot);
	return true;
}
