/* The slots of an instrumented runtime, as its memory or a core file has them. */
#include "inspector/source/slots.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/reports.h"

bool fuzz(struct input input)
{
	GError *error = NULL;
	g_autoptr(gt_snapshot) snapshot =
		gt_snapshot_from_slots(&(struct gt_peek){ input_as_memory, &input }, INPUT_ADDRESS,
				       GT_ABSENT, GT_DEPTH_DETAILS, "core", &error);
	if (snapshot)
		make_reports(snapshot);
	return accepted(snapshot, &error);
}
