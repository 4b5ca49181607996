#include "common/rootfs/rootfs.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/finding.h"
#include "common/base/text.h"
#include "common/freestanding/limits.h"

enum {
	MOST_LINKS = 40 /**< As in Linux. */
};

struct gt_rootfs *gt_rootfs_local(void)
{
	static struct gt_rootfs local = { .directory = "" };
	return &local;
}

/* Walk component by component: openat2() cannot tell the path, and qemu-user lacks it. */
static char *locate_inside(const struct gt_rootfs *root, const char *path)
{
	const char *top = root->directory;
	size_t top_length = strlen(top);
	g_autoptr(GString) done = g_string_new(top);
	g_autoptr(GString) rest = g_string_new(path);
	for (int links = 0; rest->len;) {
		size_t length = strcspn(rest->str, "/"), parent_length = done->len;
		g_autofree char *name = g_strndup(rest->str, length);
		g_string_erase(rest, 0, (gssize)MIN(length + 1, rest->len));
		if (g_str_equal(name, "..") && done->len > top_length)
			g_string_truncate(done, (size_t)(strrchr(done->str, '/') - done->str));
		if (!*name || g_str_equal(name, ".") || g_str_equal(name, ".."))
			continue;
		g_string_append_printf(done, "/%s", name);
		if (root->plain_places && g_hash_table_contains(root->plain_places, done->str))
			continue;
		char target[PATH_MAX];
		ssize_t size = readlink(done->str, target, sizeof target);
		if (size < 0 && errno == EINVAL) {
			if (root->plain_places && rest->len)
				g_hash_table_add(root->plain_places, g_strdup(done->str));
			continue;
		}
		if (size >= 0 && ++links > MOST_LINKS)
			errno = ELOOP;
		if (size < 0 || links > MOST_LINKS)
			return NULL;
		g_string_truncate(done, *target == '/' ? top_length : parent_length);
		g_string_prepend_len(g_string_prepend_c(rest, '/'), target, size);
	}
	return g_strdup(done->str);
}

char *gt_rootfs_locate(const struct gt_rootfs *root, const char *path)
{
	if (root->image)
		return locate_inside(root, path);
	return access(path, F_OK) == 0 ? g_strdup(path) : NULL;
}

char *gt_rootfs_resolve(const struct gt_rootfs *root, const char *path)
{
	if (!root->image)
		return realpath(path, NULL);
	g_autofree char *place = locate_inside(root, path);
	const char *inside = place ? place + strlen(root->directory) : NULL;
	return g_strdup(inside && !*inside ? "/" : inside);
}

bool gt_rootfs_test(const struct gt_rootfs *root, const char *path, GFileTest test)
{
	g_autofree char *place = gt_rootfs_locate(root, path);
	return place && g_file_test(place, test);
}

char *gt_rootfs_read(const struct gt_rootfs *root, const char *path, size_t *size)
{
	g_autofree char *place = gt_rootfs_locate(root, path);
	struct stat status;
	char *text = NULL;
	if (place && stat(place, &status) == 0 && S_ISREG(status.st_mode) &&
	    status.st_size <= GT_MAX_TEXT_BYTES)
		g_file_get_contents(place, &text, size, NULL);
	return text;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *gt_rootfs_list(const struct gt_rootfs *root, const char *directory, const char *glob)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *place = gt_rootfs_locate(root, directory);
	g_autoptr(GDir) listing = place ? g_dir_open(place, 0, NULL) : NULL;
	for (const char *name; listing && (name = g_dir_read_name(listing));)
		if (fnmatch(glob, name, 0) == 0)
			g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
	g_ptr_array_sort(paths, by_name);
	return paths;
}

struct walk {
	size_t top_length; /**< Of the root's own directory, which starts every place. */
	dev_t device;
	GPtrArray *waiting, *paths, *gaps;
};

/* A directory mostly gives the @p type, which saves a stat(). */
static void visit(struct walk *walk, char *owned, unsigned char type)
{
	g_autofree char *place = owned;
	const char *path = place + walk->top_length;
	struct stat status = { .st_mode = DTTOIF(type) };
	if ((type == DT_UNKNOWN || type == DT_DIR) && lstat(place, &status) != 0)
		gt_gap_add(walk->gaps, path, g_strerror(errno), "Check as a user who may read it.");
	else if (S_ISREG(status.st_mode))
		g_ptr_array_add(walk->paths, g_strdup(path));
	else if (S_ISDIR(status.st_mode) && status.st_dev != walk->device)
		gt_gap_add(walk->gaps, path, "another file system is mounted there",
			   "Check it by its own name.");
	else if (S_ISDIR(status.st_mode))
		g_ptr_array_add(walk->waiting, g_steal_pointer(&place));
}

static void read_directory(struct walk *walk, const char *place)
{
	DIR *directory = opendir(place);
	if (!directory) {
		gt_gap_add(walk->gaps, place + walk->top_length, g_strerror(errno),
			   "Check as a user who may read it.");
		return;
	}
	const char *slash = g_str_has_suffix(place, "/") ? "" : "/";
	for (struct dirent *entry; (entry = readdir(directory));)
		if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
			visit(walk, g_strconcat(place, slash, entry->d_name, NULL), entry->d_type);
	closedir(directory);
}

GPtrArray *gt_rootfs_walk(const struct gt_rootfs *root, const char *top, GPtrArray *gaps)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *place = gt_rootfs_locate(root, top);
	struct stat status;
	if (!place || stat(place, &status) != 0)
		return paths;
	g_autoptr(GPtrArray) waiting = g_ptr_array_new_with_free_func(g_free);
	struct walk walk = { strlen(root->directory), status.st_dev, waiting, paths, gaps };
	if (S_ISDIR(status.st_mode))
		read_directory(&walk, place);
	else
		visit(&walk, g_strdup(place), IFTODT(status.st_mode));
	gt_each(char, directory, waiting)
		read_directory(&walk, directory);
	g_ptr_array_sort(paths, by_name);
	return paths;
}
