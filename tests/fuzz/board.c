/* boardcheck's two JSON files: the input is tried as a profile and as a baseline. */
#include "preflight/baseline.h"
#include "tests/fuzz/fuzz.h"

static bool read_profile(const char *path)
{
	GError *error = NULL;
	g_autoptr(gt_board) board = gt_board_open(path, &error);
	if (!accepted(board, &error))
		return false;
	gt_board_has(board, "neon");
	gt_board_cpu(board, &(struct gt_machine){ EM_ARM, ELFCLASS32, ELFDATA2LSB, 0 });
	gt_board_cpu(board, &(struct gt_machine){ EM_AARCH64, ELFCLASS64, ELFDATA2LSB, 0 });
	return true;
}

static bool read_baseline(const char *path)
{
	GError *error = NULL;
	json_t *baseline = gt_baseline_read(path, &error);
	if (!accepted(baseline, &error))
		return false;
	g_autoptr(gt_board_report) report = gt_board_report_new(NULL, NULL);
	gt_baseline_apply(baseline, report);
	json_decref(baseline);
	return true;
}

bool fuzz(struct input input)
{
	const char *path = input_as_file(input);
	return read_profile(path) || read_baseline(path);
}
