#include "common/base/save.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

bool gt_can_save(const char *path, GError **error)
{
	// Replacing /dev/null or a FIFO by a new file would do harm.
	struct stat existing;
	if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
		return gt_fail(error, GT_ERROR_IO,
			       "cannot save to %s: it is not a regular file; name no file to have "
			       "it printed",
			       path);
	g_autofree char *directory = g_path_get_dirname(path);
	return access(directory, W_OK) == 0 ||
	       gt_fail(error, GT_ERROR_IO, "cannot save to %s: %s", path, g_strerror(errno));
}

bool gt_save_shared(const char *path, const char *text, GError **error)
{
	return gt_can_save(path, error) && g_file_set_contents(path, text, -1, error);
}

bool gt_save(const char *path, const char *text, GError **error)
{
	mode_t usual = umask(S_IRWXG | S_IRWXO);
	bool is_saved = gt_save_shared(path, text, error);
	umask(usual);
	return is_saved;
}
