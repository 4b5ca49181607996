#include "inspector/kernels/formats/used_files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/rootfs/rootfs.h"

void gt_used_files_watch(const struct gt_scratch *scratch, char ***environment)
{
	g_autofree char *log = g_build_filename(scratch->path, "loader", NULL);
	*environment = g_environ_setenv(*environment, "LD_DEBUG", "libs,files", TRUE);
	*environment = g_environ_setenv(*environment, "LD_DEBUG_OUTPUT", log, TRUE);
	*environment = g_environ_setenv(*environment, "GRAPHTOP_USED_FILES", scratch->path, TRUE);
}

/* The loader does not look again in a directory that it has once found missing. */
void gt_used_files_add(GHashTable *paths, const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);
	if (!g_str_equal(parent, path) && access(parent, F_OK) != 0)
		gt_used_files_add(paths, parent);
	else
		g_hash_table_add(paths, g_strdup(path));
}

/* Each line is "PID:", a tab and a message. */
static void read_loader_line(char *line, GHashTable *paths)
{
	char *message = strchr(line, '\t');
	if (!message ||
	    !GT_MATCHES(g_strchug(message), "trying file=*", "search cache=*", "file=*/*"))
		return;
	char *path = strchr(message, '=') + 1;
	char *rest = g_str_has_prefix(message, "file=") ? strstr(path, "];  ") : NULL;
	rest = rest ? memrchr(path, ' ', (size_t)(rest - path)) : NULL;
	if (rest)
		*rest = '\0';
	// A bare name is searched for, and the lines of that search follow.
	if (strchr(path, '/') || *message == 't')
		gt_used_files_add(paths, path);
}

bool gt_used_files_read(const struct gt_scratch *scratch, bool has_python, GHashTable *paths)
{
	g_autoptr(GPtrArray) logs = gt_rootfs_list(gt_rootfs_local(), scratch->path, "loader.*");
	gt_each(char, log, logs) {
		g_autofree char *text = gt_rootfs_read(gt_rootfs_local(), log, NULL);
		if (!text)
			return false;
		for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
			read_loader_line(line, paths);
	}
	size_t size = 0;
	g_autofree char *list_path = g_build_filename(scratch->path, "python", NULL);
	g_autofree char *list = gt_rootfs_read(gt_rootfs_local(), list_path, &size);
	for (size_t at = 0; at < size; at += strlen(list + at) + 1)
		gt_used_files_add(paths, list + at);
	return logs->len > 0 && (size > 0 || !has_python);
}

/* No program can set the time of the last change, as it can that of the last modification. */
int64_t gt_file_stamp(const char *path, GChecksum *sum)
{
	struct stat status = { 0 };
	int problem = stat(path, &status) == 0 ? 0 : errno;
	const int64_t stamp[] = { problem,
				  (int64_t)status.st_dev,
				  (int64_t)status.st_ino,
				  status.st_size,
				  status.st_mtim.tv_sec * GT_SECOND + status.st_mtim.tv_nsec,
				  status.st_ctim.tv_sec * GT_SECOND + status.st_ctim.tv_nsec };
	g_checksum_update(sum, (const guchar *)stamp, sizeof stamp);
	// Some file systems round times down to one second or two.
	return problem ? 0
		       : status.st_ctim.tv_sec * GT_SECOND +
				 (status.st_ctim.tv_nsec ? status.st_ctim.tv_nsec : 2 * GT_SECOND);
}
