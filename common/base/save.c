#include "common/base/save.h"

#include <errno.h>
#include <linux/magic.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
	MOST_LINKS = 40 // as in the kernel
};

static const char not_a_file[] = "it is not a regular file; name no file to have it printed";

static bool cannot_save(const char *path, const char *why, GError **error)
{
	return gt_fail(error, GT_ERROR_IO, "cannot save to %s: %s", path, why);
}

/* Follow the links at the end of @p file, also to a file that is yet to be made. */
static const char *follow_links(char **file)
{
	for (int i = 0; i < MOST_LINKS; i++) {
		g_autofree char *folder = g_path_get_dirname(*file);
		g_autofree char *link = g_file_read_link(*file, NULL);
		if (!link)
			return access(folder, W_OK) == 0 ? NULL : g_strerror(errno);
		// /dev/stdout leads through /proc to an open file, which may be a log to append to.
		struct statfs system;
		if (statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
			return not_a_file;
		g_free(*file);
		*file = g_build_filename(*link == '/' ? "" : folder, link, NULL);
	}
	return g_strerror(ELOOP);
}

/* Returns the file to replace for @p path, or NULL if that cannot be done. */
static char *destination(const char *path, GError **error)
{
	g_autofree char *file = g_strdup(path);
	struct stat existing;
	const char *problem;
	// stat() lets the kernel refuse a link that another user planted in a shared folder.
	if (stat(path, &existing) != 0)
		problem = errno == ENOENT ? follow_links(&file) : g_strerror(errno);
	else // Replacing /dev/null or a FIFO by a new file would do harm.
		problem = S_ISREG(existing.st_mode) ? follow_links(&file) : not_a_file;
	if (!problem)
		return g_steal_pointer(&file);
	cannot_save(path, problem, error);
	return NULL;
}

bool gt_can_save(const char *path, GError **error)
{
	g_autofree char *file = destination(path, error);
	return file;
}

bool gt_save_shared(const char *path, const char *text, GError **error)
{
	g_autofree char *file = destination(path, error);
	if (!file)
		return false;
	// At the limit on file sizes, this signal would end us with the temporary file in place.
	struct sigaction usual;
	sigaction(SIGXFSZ, &(struct sigaction){ .sa_handler = SIG_IGN }, &usual);
	g_autoptr(GError) failure = NULL;
	bool is_saved = g_file_set_contents(file, text, -1, &failure);
	sigaction(SIGXFSZ, &usual, NULL);
	if (is_saved)
		return true;
	// GLib's message names the temporary file, which is gone, and ends with the cause.
	const char *cause = g_strrstr(failure->message, ": ");
	return cannot_save(path, cause ? cause + 2 : failure->message, error);
}

bool gt_save(const char *path, const char *text, GError **error)
{
	mode_t usual = umask(S_IRWXG | S_IRWXO);
	bool is_saved = gt_save_shared(path, text, error);
	umask(usual);
	return is_saved;
}
