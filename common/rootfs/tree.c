#include "common/rootfs/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/freestanding/limits.h"

enum {
	HOLE_BYTES = 4096 /**< A block of at least this many zeros is left as a hole. */
};

static bool cannot_make(const struct gt_tree *tree, const char *path, GError **error)
{
	return gt_fail(error, GT_ERROR_IO, "cannot unpack %.200s from %s: %s", path,
		       tree->root.image, g_strerror(errno));
}

static bool is_within_limits(const struct gt_tree *tree, int64_t more_bytes, GError **error)
{
	if (tree->entries > GT_MAX_IMAGE_ENTRIES)
		return gt_fail(error, GT_ERROR_FORMAT, "%s holds more than the limit of %d files",
			       tree->root.image, GT_MAX_IMAGE_ENTRIES);
	if (more_bytes > ((int64_t)GT_MAX_IMAGE_GIB << 30) - tree->bytes)
		return gt_fail(error, GT_ERROR_FORMAT, "%s unpacks past the limit of %d GiB",
			       tree->root.image, GT_MAX_IMAGE_GIB);
	return true;
}

static char *canonical(const struct gt_tree *tree, const char *path)
{
	g_autofree char *tidy = g_canonicalize_filename(path, "/");
	return g_build_filename(tree->mount_point ? tree->mount_point : "/",
				tidy + strspn(tidy, "/"), NULL);
}

char *gt_tree_locate_entry(const struct gt_tree *tree, const char *path)
{
	g_autofree char *tidy = canonical(tree, path), *parent = g_path_get_dirname(tidy);
	g_autofree char *parent_place = gt_rootfs_locate(&tree->root, parent);
	return parent_place ? g_build_filename(parent_place, gt_text_basename(tidy), NULL) : NULL;
}

static void forget_parent(struct gt_tree *tree)
{
	g_clear_pointer(&tree->parent, g_free);
	g_clear_pointer(&tree->parent_place, g_free);
}

void gt_tree_clear(struct gt_tree *tree)
{
	forget_parent(tree);
	g_clear_pointer(&tree->far_links, g_hash_table_unref);
}

void gt_tree_remove(struct gt_tree *tree, const char *path)
{
	g_autofree char *place = gt_tree_locate_entry(tree, path);
	forget_parent(tree);
	if (place && !g_str_equal(place, tree->root.directory))
		gt_remove_recursively(place);
}

/* Returns the real location of the canonical @p path, creating it and its parents if need be. */
static char *make_directory(struct gt_tree *tree, const char *path)
{
	char *place = gt_rootfs_locate(&tree->root, path);
	if (place || errno != ENOENT || g_str_equal(path, "/"))
		return place;
	g_autofree char *parent = g_path_get_dirname(path);
	g_autofree char *parent_place = make_directory(tree, parent);
	if (!parent_place)
		return NULL;
	tree->entries++;
	place = g_build_filename(parent_place, gt_text_basename(path), NULL);
	if (mkdir(place, 0755) != 0)
		g_clear_pointer(&place, g_free);
	return place;
}

/* Returns the real location for a new entry, after removing any old one. It contains no links. */
static char *make_room(struct gt_tree *tree, const char *path, GError **error)
{
	g_autofree char *tidy = canonical(tree, path);
	g_autofree char *parent = g_path_get_dirname(tidy);
	tree->entries++;
	if (!is_within_limits(tree, 0, error))
		return NULL;
	errno = ENAMETOOLONG;
	bool fits = strlen(tidy) < PATH_MAX;
	if (fits && (!tree->parent_place || !g_str_equal(parent, tree->parent))) {
		gt_text_replace(&tree->parent_place, make_directory(tree, parent));
		gt_text_replace(&tree->parent, g_steal_pointer(&parent));
	}
	if (!fits || !tree->parent_place) {
		cannot_make(tree, path, error);
		return NULL;
	}
	char *place = g_strconcat(tree->parent_place, "/", gt_text_basename(tidy), NULL);
	// The old entry may have been a link on the way to this very directory.
	if (unlink(place) == 0) {
		forget_parent(tree);
		if (tree->far_links)
			g_hash_table_remove(tree->far_links, place);
	}
	return place;
}

bool gt_tree_add_directory(struct gt_tree *tree, const char *path, GError **error)
{
	g_autofree char *inside = g_strconcat(path, "/-", NULL);
	g_autofree char *tidy = canonical(tree, path);
	g_autofree char *existing = gt_rootfs_locate(&tree->root, tidy);
	g_autofree char *place = existing ? NULL : make_room(tree, inside, error);
	return existing || place;
}

static bool is_far(const char *target)
{
	return *target == '/' || strstr(target, "..");
}

/*
 * A target that first climbs no higher than the top and then only descends cannot leave, whatever
 * links it passes. A ".." in the middle is taken lexically to get that form.
 */
static char *confined_target(const char *directory, const char *target)
{
	if (!is_far(target))
		return g_strdup(target);
	g_autofree char *absolute = g_canonicalize_filename(target, *directory ? directory : "/");
	GString *relative = g_string_new(NULL);
	for (const char *at = directory; *at; at++)
		g_string_append(relative, *at == '/' ? "../" : "");
	g_string_append(relative, absolute + strspn(absolute, "/"));
	return g_string_free(relative->len ? relative : g_string_append_c(relative, '.'), FALSE);
}

/* @p top is the real location of the root, and contains @p place. */
static bool make_symlink(const char *top, const char *place, const char *target)
{
	const char *inside = place + strlen(top);
	g_autofree char *directory = g_strndup(inside, (size_t)(strrchr(inside, '/') - inside));
	g_autofree char *confined = confined_target(directory, target);
	return symlink(confined, place) == 0;
}

bool gt_tree_add_symlink(struct gt_tree *tree, const char *path, const char *target, GError **error)
{
	g_autofree char *place = make_room(tree, path, error);
	if (!place)
		return false;
	if (tree->far_links && is_far(target))
		g_hash_table_insert(tree->far_links, g_strdup(place), g_strdup(target));
	return make_symlink(tree->root.directory, place, target) || cannot_make(tree, path, error);
}

bool gt_tree_move_root(const struct gt_tree *tree, const char *top, GError **error)
{
	g_autofree char *prefix = g_strconcat(top, "/", NULL);
	GHashTableIter links;
	g_hash_table_iter_init(&links, tree->far_links);
	for (char *place, *target;
	     g_hash_table_iter_next(&links, (void **)&place, (void **)&target);)
		if (g_str_has_prefix(place, prefix) &&
		    (unlink(place) != 0 || !make_symlink(top, place, target)))
			return cannot_make(tree, place + strlen(top), error);
	return true;
}

bool gt_tree_add_hard_link(struct gt_tree *tree, const char *path, const char *original,
			   GError **error)
{
	g_autofree char *place = make_room(tree, path, error);
	g_autofree char *tidy = canonical(tree, original);
	g_autofree char *original_place = gt_rootfs_locate(&tree->root, tidy);
	// The original may be a device, which is left out.
	return place && (!original_place || link(original_place, place) == 0 ||
			 cannot_make(tree, path, error));
}

static int set_size(const struct gt_tree *tree, const char *path, int fd, int64_t size,
		    GError **error)
{
	if (fd >= 0 && ftruncate(fd, MAX(size, 0)) == 0)
		return fd;
	cannot_make(tree, path, error);
	gt_close_guard(&fd);
	return -1;
}

int gt_tree_add_file(struct gt_tree *tree, const char *path, unsigned mode, int64_t size,
		     GError **error)
{
	g_autofree char *place =
		is_within_limits(tree, size, error) ? make_room(tree, path, error) : NULL;
	if (!place)
		return -1;
	int fd = open(place, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode & 0755) | 0600);
	return set_size(tree, path, fd, size, error);
}

int gt_tree_reopen_file(struct gt_tree *tree, const char *path, int64_t size, GError **error)
{
	if (!is_within_limits(tree, size, error))
		return -1;
	g_autofree char *tidy = canonical(tree, path), *place = gt_rootfs_locate(&tree->root, tidy);
	return set_size(tree, path, place ? open(place, O_WRONLY | O_TRUNC | O_CLOEXEC) : -1, size,
			error);
}

bool gt_tree_write(struct gt_tree *tree, int fd, const void *bytes, size_t size, int64_t offset,
		   GError **error)
{
	if (!is_within_limits(tree, (int64_t)size, error))
		return false;
	tree->bytes += (int64_t)size;
	const char *text = bytes;
	if (size >= HOLE_BYTES && !*text && memcmp(text, text + 1, size - 1) == 0)
		return true;
	errno = ENOSPC; // A short write sets no errno, and means that the disk is full.
	return pwrite(fd, bytes, size, offset) == (ssize_t)size ||
	       gt_fail(error, GT_ERROR_IO, "cannot unpack %s under %s: %s", tree->root.image,
		       g_get_tmp_dir(), g_strerror(errno));
}
