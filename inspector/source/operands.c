#include "inspector/source/operands.h"

#include <string.h>

#include "inspector/source/backtrace.h"
#include "inspector/source/core.h"

bool gt_operand_parse_pid(const char *word, int64_t *ret)
{
	return g_ascii_string_to_signed(word, 10, 1, INT32_MAX, ret, NULL);
}

static bool load_file(struct gt_snapshot *snapshot, const char *path, GError **error)
{
	g_autoptr(gt_input) input = gt_input_open(path, error);
	if (!input)
		return false;
	if (gt_stream_is_elf(input->stream))
		return gt_snapshot_read_core(snapshot, input, error);
	bool is_read = gt_snapshot_or_backtrace_read(snapshot, input->stream, input->name, error);
	return gt_input_check(input, error) && is_read;
}

static int compare_paths(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static bool load_directory(struct gt_snapshot *snapshot, const char *path, GError **error)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, error);
	if (!directory)
		return false;
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	for (const char *name; (name = g_dir_read_name(directory));) {
		g_autofree char *file = g_build_filename(path, name, NULL);
		if (*name != '.' && g_file_test(file, G_FILE_TEST_IS_REGULAR))
			g_ptr_array_add(files, g_steal_pointer(&file));
	}
	g_ptr_array_sort(files, compare_paths);
	gt_each(char, file, files)
		if (!load_file(snapshot, file, error))
			return false;
	return files->len > 0 || gt_fail(error, GT_ERROR_FORMAT, "%s holds no snapshot", path);
}

struct gt_snapshot *gt_operands_load(char *const *targets, const struct gt_capture_options *options,
				     GError **error)
{
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int64_t));
	for (; *targets; targets++) {
		int64_t pid;
		if (gt_operand_parse_pid(*targets, &pid))
			gt_number_add(pids, pid);
		else if (!(g_file_test(*targets, G_FILE_TEST_IS_DIR) ? load_directory : load_file)(
				 snapshot, *targets, error))
			return NULL;
	}
	if (pids->len && !gt_capture(snapshot, pids, options, error))
		return NULL;
	return g_steal_pointer(&snapshot);
}
