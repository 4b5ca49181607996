/* A pasted kernel or Android log, which also serves as its own copy of /proc/PID/maps. */
#include "alignment/log/explain.h"
#include "tests/fuzz/fuzz.h"

bool fuzz(struct input input)
{
	const char *path = input_as_file(input);
	struct gt_rootfs empty = { .image = "image", .directory = "/dev/null" };
	struct gt_log_files aids = { .maps = memmem(input.bytes, input.size, " r-xp ", 6) ? path
											  : NULL,
				     .root = &empty };
	GError *error = NULL;
	g_autoptr(gt_survey) survey = gt_survey_log(path, &aids, &error);
	return accepted(survey, &error) && survey->sites->len;
}
