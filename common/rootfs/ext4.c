#include <ext2fs/ext2fs.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "common/base/finding.h"
#include "common/rootfs/volume.h"

enum {
	CHUNK_BYTES = 1 << 18
};

struct entry {
	ext2_ino_t inode;
	char path[];
};

struct copy {
	const struct gt_volume *volume;
	ext2_filsys system;
	struct gt_tree *tree;
	GQueue waiting;	   /**< Entries to copy. Recursion could overflow on a deep tree. */
	GHashTable *paths; /**< The first path of each directory or hard-linked file, by inode. */
	const char *directory;
	char *chunk;
};

static errcode_t open_system(const struct gt_volume *volume, ext2_filsys *ret)
{
	// The volume is opened by descriptor, since libext2fs takes a "?" in a path for options.
	g_autofree char *descriptor = g_strdup_printf("%d", dup(volume->fd));
	g_autofree char *options = g_strdup_printf("offset=%" PRId64, volume->offset);
	return ext2fs_open2(descriptor, options, EXT2_FLAG_64BITS, 0, 0, unixfd_io_manager, ret);
}

static bool has(const struct gt_volume *volume, const char *path)
{
	ext2_filsys system;
	ext2_ino_t inode;
	if (open_system(volume, &system))
		return false;
	bool found = !ext2fs_namei(system, EXT2_ROOT_INO, EXT2_ROOT_INO, path, &inode);
	ext2fs_close_free(&system);
	return found;
}

static bool check(const struct copy *copy, const char *path, errcode_t code, GError **error)
{
	if (code)
		initialize_ext2_error_table();
	return !code || gt_fail(error, GT_ERROR_FORMAT, "%s is damaged at %.200s: %s",
				copy->volume->name, path, error_message(code));
}

static void enqueue(struct copy *copy, ext2_ino_t inode, const char *name, int length)
{
	size_t size = strlen(copy->directory) + (size_t)length + 2;
	struct entry *entry = g_malloc(sizeof *entry + size);
	entry->inode = inode;
	g_snprintf(entry->path, size, "%s/%.*s", copy->directory, length, name);
	g_queue_push_head(&copy->waiting, entry);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libext2fs gives the type
static int take_entry(ext2_ino_t parent, int kind, struct ext2_dir_entry *entry, int offset,
		      int size, char *block, void *copy)
{
	(void)parent, (void)offset, (void)size, (void)block;
	if (kind == DIRENT_OTHER_FILE)
		enqueue(copy, entry->inode, entry->name, ext2fs_dirent_name_len(entry));
	return 0;
}

static bool read_chunk(struct copy *copy, const struct entry *entry, ext2_file_t file,
		       unsigned *length, GError **error)
{
	return check(copy, entry->path, ext2fs_file_read(file, copy->chunk, CHUNK_BYTES, length),
		     error);
}

static bool copy_contents(struct copy *copy, const struct entry *entry, struct ext2_inode *inode,
			  ext2_file_t file, GError **error)
{
	unsigned length;
	if (LINUX_S_ISLNK(inode->i_mode)) {
		bool is_inside = ext2fs_is_fast_symlink(inode);
		if (!is_inside && !read_chunk(copy, entry, file, &length, error))
			return false;
		g_autofree char *target =
			is_inside ? g_strndup((char *)inode->i_block,
					      MIN(inode->i_size, sizeof inode->i_block))
				  : g_strndup(copy->chunk, MIN(length, inode->i_size));
		return gt_tree_add_symlink(copy->tree, entry->path, target, error);
	}
	int64_t size = (int64_t)MIN(EXT2_I_SIZE(inode), INT64_MAX);
	gt_autofd int fd = gt_tree_add_file(copy->tree, entry->path, inode->i_mode, size, error);
	for (int64_t offset = 0; fd >= 0 && read_chunk(copy, entry, file, &length, error);
	     offset += length) {
		if (!length || offset >= size)
			return true;
		if (!gt_tree_write(copy->tree, fd, copy->chunk, (size_t)MIN(length, size - offset),
				   offset, error))
			break;
	}
	return false;
}

static bool copy_entry(struct copy *copy, const struct entry *entry, GError **error)
{
	struct ext2_inode inode;
	if (!check(copy, entry->path, ext2fs_read_inode(copy->system, entry->inode, &inode), error))
		return false;
	bool is_directory = LINUX_S_ISDIR(inode.i_mode);
	const char *first = g_hash_table_lookup(copy->paths, GUINT_TO_POINTER(entry->inode));
	if (first && !is_directory)
		return gt_tree_add_hard_link(copy->tree, entry->path, first, error);
	if (first)
		return check(copy, entry->path, EXT2_ET_DIR_CORRUPTED, error);
	if (is_directory || (inode.i_links_count > 1 && LINUX_S_ISREG(inode.i_mode)))
		g_hash_table_insert(copy->paths, GUINT_TO_POINTER(entry->inode),
				    g_strdup(entry->path));
	if (is_directory) {
		copy->directory = entry->inode == EXT2_ROOT_INO ? "" : entry->path;
		return gt_tree_add_directory(copy->tree, entry->path, error) &&
		       check(copy, entry->path,
			     ext2fs_dir_iterate2(copy->system, entry->inode, 0, NULL, take_entry,
						 copy),
			     error);
	}
	if (!LINUX_S_ISREG(inode.i_mode) && !LINUX_S_ISLNK(inode.i_mode))
		return true;
	ext2_file_t file;
	if (!check(copy, entry->path, ext2fs_file_open(copy->system, entry->inode, 0, &file),
		   error))
		return false;
	bool copied = copy_contents(copy, entry, &inode, file, error);
	ext2fs_file_close(file);
	return copied;
}

static bool unpack(const struct gt_volume *volume, struct gt_tree *tree, GError **error)
{
	g_autoptr(GHashTable) paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autofree char *chunk = g_malloc(CHUNK_BYTES);
	struct copy copy = { volume, NULL, tree, G_QUEUE_INIT, paths, "", chunk };
	if (!check(&copy, "its start, or is truncated", open_system(volume, &copy.system), error))
		return false;
	bool is_fine = gt_volume_holds(
		volume, ext2fs_blocks_count(copy.system->super) * copy.system->blocksize, error);
	if (ext2fs_has_feature_journal_needs_recovery(copy.system->super))
		gt_gap_add(tree->root.gaps, volume->name,
			   "it was not unmounted cleanly, so its latest changes are only in its "
			   "journal",
			   "Run e2fsck on a copy, and check that.");
	enqueue(&copy, EXT2_ROOT_INO, "", 0);
	for (struct entry *entry; (entry = g_queue_pop_head(&copy.waiting)); g_free(entry))
		is_fine = is_fine && copy_entry(&copy, entry, error);
	ext2fs_close_free(&copy.system);
	return is_fine;
}

const struct gt_file_system gt_ext4 = { "ext[234]", has, unpack };
