/* Opening a root file system, and taking it out of whatever it is wrapped in. */
#include <stdlib.h>

#include "common/base/finding.h"
#include "common/base/text.h"
#include "common/rootfs/container.h"
#include "common/rootfs/disk.h"
#include "common/rootfs/unpack.h"

enum {
	MOST_WRAPPINGS = 4,
	FILES_NAMED = 8,
	MANY_ENTRIES = 5000, /**< Removing more takes long enough to keep the user waiting. */
};

static struct gt_rootfs *root_new(const char *image)
{
	struct gt_rootfs *root = g_new0(struct gt_rootfs, 1);
	root->image = g_strdup(image);
	root->gaps = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free);
	root->plain_places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return root;
}

static struct gt_tree tree_in(const struct gt_rootfs *root, const struct gt_scratch *scratch)
{
	return (struct gt_tree){ .root = { root->image, scratch->path, NULL, root->gaps } };
}

static bool move_to(struct gt_rootfs *root, struct gt_scratch *owned, const struct gt_tree *tree)
{
	owned->is_large = tree->entries > MANY_ENTRIES;
	gt_text_replace(&root->directory, g_strdup(owned->path));
	gt_scratch_free(root->scratch);
	root->scratch = owned;
	return true;
}

/* The caller clears @p tree. */
static bool unpack_tree(struct gt_rootfs *root, const char *source, struct gt_unpacking *how,
			struct gt_tree *tree, GError **error)
{
	g_autoptr(gt_scratch) scratch = gt_scratch_new(error);
	if (!scratch)
		return false;
	*tree = tree_in(root, scratch);
	tree->far_links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return gt_unpack(source, how, tree, error) &&
	       move_to(root, g_steal_pointer(&scratch), tree);
}

static bool unpack(struct gt_rootfs *root, const char *source, struct gt_unpacking *how,
		   GError **error)
{
	g_auto(gt_tree) tree = { 0 };
	return unpack_tree(root, source, how, &tree, error);
}

static bool unpack_container(struct gt_rootfs *root, const struct gt_rootfs *layout,
			     const struct gt_rootfs_choice *choice, GError **error)
{
	g_autoptr(gt_scratch) scratch = gt_scratch_new(error);
	if (!scratch)
		return false;
	g_auto(gt_tree) tree = tree_in(root, scratch);
	if (!gt_container_unpack(layout, choice, &tree, error))
		return false;
	root->settings = tree.root.settings;
	return move_to(root, g_steal_pointer(&scratch), &tree);
}

bool gt_rootfs_has_system(const struct gt_rootfs *root)
{
	return gt_rootfs_test(root, "/usr", G_FILE_TEST_IS_DIR) ||
	       gt_rootfs_test(root, "/lib", G_FILE_TEST_IS_DIR) ||
	       gt_rootfs_test(root, "/bin", G_FILE_TEST_IS_DIR);
}

/* The only directory of @p root, unless that belongs in a root file system; else NULL. */
static char *only_directory(const struct gt_rootfs *root)
{
	g_autoptr(GPtrArray) entries = gt_rootfs_list(root, "/", "[!.]*"),
			     directories = g_ptr_array_new();
	gt_each(char, path, entries)
		if (!GT_MATCHES(path, "/__MACOSX") &&
		    gt_rootfs_test(root, path, G_FILE_TEST_IS_DIR))
			g_ptr_array_add(directories, path);
	const char *only = directories->len == 1 ? directories->pdata[0] : NULL;
	return GT_MATCHES(only, "/opt", "/srv", "/var", "/app") ? NULL : g_strdup(only);
}

/* Files that hold a root partition; if there are none, those that are named like packed images. */
static GPtrArray *inner_images(const struct gt_rootfs *root)
{
	g_autoptr(GPtrArray) entries = gt_rootfs_list(root, "/", "[!.]*");
	GPtrArray *images = g_ptr_array_new_with_free_func(g_free);
	for (int is_by_name = false; is_by_name <= true && !images->len; is_by_name++)
		gt_each(char, path, entries) {
			g_autofree char *place = gt_rootfs_locate(root, path);
			if (place && g_file_test(place, G_FILE_TEST_IS_REGULAR) &&
			    (is_by_name ? GT_MATCHES(path, "*.img", "*.wic", "*.raw", "*.tar",
						     "*.tgz", "*.img.[gx]z", "*.wic.[gx]z",
						     "*.tar.[gx]z", "*.zst", "*.bz2")
					: gt_disk_has_root(place)))
				g_ptr_array_add(images, g_strdup(path + 1));
		}
	return images;
}

static bool open_file(struct gt_rootfs *root, const char *source,
		      const struct gt_rootfs_choice *choice, unsigned depth, GError **error);

static bool open_inner(struct gt_rootfs *root, const struct gt_rootfs *holder,
		       const GPtrArray *images, const struct gt_rootfs_choice *choice,
		       unsigned depth, GError **error)
{
	g_autofree char *list = gt_text_list(images, FILES_NAMED);
	if (images->len > 1)
		return gt_fail(error, GT_ERROR_FORMAT,
			       "%s holds several images, %s; unpack it and name one", root->image,
			       list);
	// The holder's files must stay until the inner image has been read, perhaps twice.
	g_autoptr(gt_scratch) outer = g_steal_pointer(&root->scratch);
	(void)outer;
	g_autofree char *place = gt_rootfs_locate(holder, images->pdata[0]);
	return open_file(root, place, choice, depth + 1, error);
}

static bool refuse_choice(const struct gt_rootfs *root, bool has_partitions, bool has_platforms,
			  const struct gt_rootfs_choice *choice, GError **error)
{
	if (choice->partition && !has_partitions)
		return !gt_fail(error, GT_ERROR_FORMAT, "%s has no partitions", root->image);
	return choice->platform && !has_platforms &&
	       !gt_fail(error, GT_ERROR_FORMAT, "%s is no container image, so it has no platforms",
			root->image);
}

/* Look for the system in what @p root has now, which we unpacked into @p tree unless that is NULL.
 */
static bool unwrap(struct gt_rootfs *root, const struct gt_tree *tree,
		   const struct gt_rootfs_choice *choice, unsigned depth, GError **error)
{
	g_autofree char *directory = g_strdup(root->directory);
	for (int level = 0; level < MOST_WRAPPINGS && depth < MOST_WRAPPINGS; level++) {
		const struct gt_rootfs inner = { root->image, directory };
		if (gt_rootfs_has_system(&inner) && level > 0) {
			if (refuse_choice(root, false, false, choice, error))
				return false;
			// Absolute links were unpacked for the wrong root.
			if (tree && !gt_tree_move_root(tree, directory, error))
				return false;
			gt_text_replace(&root->directory, g_steal_pointer(&directory));
			return true;
		}
		if (gt_rootfs_has_system(&inner))
			break;
		if (gt_container_is_layout(&inner))
			return !refuse_choice(root, false, true, choice, error) &&
			       unpack_container(root, &inner, choice, error);
		g_autoptr(GPtrArray) images = inner_images(&inner);
		if (images->len)
			return open_inner(root, &inner, images, choice, depth, error);
		g_autofree char *only = only_directory(&inner);
		char *place = only ? gt_rootfs_locate(&inner, only) : NULL;
		if (!place)
			break;
		gt_text_replace(&directory, place);
	}
	return !refuse_choice(root, false, false, choice, error);
}

static bool open_file(struct gt_rootfs *root, const char *source,
		      const struct gt_rootfs_choice *choice, unsigned depth, GError **error)
{
	struct gt_unpacking how = { .partition = choice->partition };
	g_auto(gt_tree) tree = { 0 };
	if (!unpack_tree(root, source, &how, &tree, error))
		return false;
	return how.has_partitions ? !refuse_choice(root, true, false, choice, error)
				  : unwrap(root, &tree, choice, depth, error);
}

struct gt_rootfs *gt_rootfs_open_part(const char *archive, const char *const *globs, GError **error)
{
	g_autoptr(gt_rootfs) root = root_new(archive);
	return unpack(root, archive, &(struct gt_unpacking){ .globs = globs }, error)
		       ? g_steal_pointer(&root)
		       : NULL;
}

struct gt_rootfs *gt_rootfs_open_choice(const char *image, const struct gt_rootfs_choice *choice,
					GError **error)
{
	g_autofree char *directory = image ? realpath(image, NULL) : NULL;
	if (!image || g_strcmp0(directory, "/") == 0)
		return gt_rootfs_local();
	g_autoptr(gt_rootfs) root = root_new(image);
	if (directory && g_file_test(directory, G_FILE_TEST_IS_DIR))
		root->directory = g_steal_pointer(&directory);
	bool is_open = root->directory ? unwrap(root, NULL, choice, 0, error)
				       : open_file(root, image, choice, 0, error);
	return is_open ? g_steal_pointer(&root) : NULL;
}

struct gt_rootfs *gt_rootfs_open(const char *image, GError **error)
{
	return gt_rootfs_open_choice(image, &(struct gt_rootfs_choice){ 0 }, error);
}

bool gt_rootfs_make_private(struct gt_rootfs *root, GError **error)
{
	return root->scratch || !root->image ||
	       unpack(root, root->directory, &(struct gt_unpacking){ 0 }, error);
}

void gt_rootfs_free(struct gt_rootfs *root)
{
	if (!root || root == gt_rootfs_local())
		return;
	gt_scratch_free(root->scratch);
	g_hash_table_unref(root->plain_places);
	g_ptr_array_unref(root->gaps);
	g_strfreev(root->settings);
	g_free(root->image);
	g_free(root->directory);
	g_free(root);
}
