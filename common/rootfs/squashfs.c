#include <sqfs/compressor.h>
#include <sqfs/data_reader.h>
#include <sqfs/dir.h>
#include <sqfs/dir_reader.h>
#include <sqfs/error.h>
#include <sqfs/inode.h>
#include <sqfs/io.h>
#include <sqfs/super.h>
#include <stdlib.h>

#include "common/rootfs/volume.h"

struct reader {
	sqfs_file_t file; /**< Must be first: its callbacks cast it to the reader. */
	const struct gt_volume *volume;
	sqfs_super_t super;
	sqfs_compressor_t *compressor;
	sqfs_dir_reader_t *directories;
	sqfs_data_reader_t *data;
};

struct directory {
	sqfs_inode_generic_t *inode;
	char *path;
};

static int read_at(sqfs_file_t *file, sqfs_u64 offset, void *buffer, size_t size)
{
	const struct gt_volume *volume = ((struct reader *)file)->volume;
	bool is_read =
		offset <= (uint64_t)volume->size &&
		pread(volume->fd, buffer, size, volume->offset + (int64_t)offset) == (ssize_t)size;
	return is_read ? 0 : SQFS_ERROR_OUT_OF_BOUNDS;
}

static sqfs_u64 size_of(const sqfs_file_t *file)
{
	return (sqfs_u64)((const struct reader *)file)->volume->size;
}

static void reader_clear(struct reader *reader)
{
	// Version 1.0 of the library does not accept NULL.
	g_clear_pointer(&reader->data, sqfs_destroy);
	g_clear_pointer(&reader->directories, sqfs_destroy);
	g_clear_pointer(&reader->compressor, sqfs_destroy);
}

static bool check(const struct reader *reader, const char *place, int code, GError **error)
{
	return code >= 0 || gt_fail(error, GT_ERROR_FORMAT, "%s is damaged at %.200s",
				    reader->volume->name, place);
}

static bool reader_open(struct reader *reader, const struct gt_volume *volume, GError **error)
{
	*reader = (struct reader){ .file = { .read_at = read_at, .get_size = size_of },
				   .volume = volume };
	sqfs_super_t *super = &reader->super;
	if (!check(reader, "its start", sqfs_super_read(super, &reader->file), error) ||
	    !gt_volume_holds(volume, super->bytes_used, error))
		return false;
	sqfs_compressor_config_t config;
	if (sqfs_compressor_config_init(&config, super->compression_id, super->block_size,
					SQFS_COMP_FLAG_UNCOMPRESS) ||
	    sqfs_compressor_create(&config, &reader->compressor))
		return gt_fail(error, GT_ERROR_FORMAT,
			       "%s is a squashfs compressed with %s, which is not supported; "
			       "unpack it with unsquashfs",
			       volume->name, sqfs_compressor_name_from_id(super->compression_id));
	reader->directories = sqfs_dir_reader_create(super, reader->compressor, &reader->file, 0);
	reader->data =
		sqfs_data_reader_create(&reader->file, super->block_size, reader->compressor, 0);
	// The library allocates the table of fragments for whatever count the file gives.
	return check(reader, "its tables",
		     reader->directories && reader->data &&
				     super->fragment_entry_count <= super->bytes_used
			     ? sqfs_data_reader_load_fragment_table(reader->data, super)
			     : -1,
		     error);
}

static bool has(const struct gt_volume *volume, const char *path)
{
	__attribute__((cleanup(reader_clear))) struct reader reader;
	sqfs_inode_generic_t *inode = NULL;
	bool found = reader_open(&reader, volume, NULL) &&
		     !sqfs_dir_reader_find_by_path(reader.directories, NULL, path, &inode);
	free(inode);
	return found;
}

static bool copy_file(struct reader *reader, struct gt_tree *tree,
		      const sqfs_inode_generic_t *inode, const char *path, GError **error)
{
	sqfs_u64 size = 0;
	sqfs_inode_get_file_size(inode, &size);
	gt_autofd int fd = gt_tree_add_file(tree, path, inode->base.mode,
					    (int64_t)MIN(size, INT64_MAX), error);
	// Each read walks the file's list of blocks from its start, so reads are large.
	sqfs_u32 most = (sqfs_u32)MIN(size, 16 << 20);
	g_autofree char *chunk = g_malloc(most);
	for (sqfs_u64 offset = 0; fd >= 0 && offset < size; offset += most) {
		most = (sqfs_u32)MIN(most, size - offset);
		bool is_read = sqfs_data_reader_read(reader->data, inode, offset, chunk, most) ==
			       (sqfs_s32)most;
		if (!check(reader, path, is_read ? 0 : -1, error) ||
		    !gt_tree_write(tree, fd, chunk, most, (int64_t)offset, error))
			return false;
	}
	return fd >= 0;
}

static void directory_free(void *data)
{
	struct directory *directory = data;
	free(directory->inode);
	g_free(directory->path);
	g_free(directory);
}

static bool copy_entry(struct reader *reader, struct gt_tree *tree, const char *path,
		       GQueue *waiting, GError **error)
{
	g_autofree sqfs_inode_generic_t *inode = NULL;
	if (!check(reader, path, sqfs_dir_reader_get_inode(reader->directories, &inode), error))
		return false;
	switch (inode->base.type) {
	case SQFS_INODE_DIR:
	case SQFS_INODE_EXT_DIR: {
		struct directory directory = { g_steal_pointer(&inode), g_strdup(path) };
		g_queue_push_head(waiting, g_memdup2(&directory, sizeof directory));
		return gt_tree_add_directory(tree, path, error);
	}
	case SQFS_INODE_SLINK:
	case SQFS_INODE_EXT_SLINK: {
		g_autofree char *target =
			g_strndup((char *)inode->extra, inode->data.slink.target_size);
		return gt_tree_add_symlink(tree, path, target, error);
	}
	case SQFS_INODE_FILE:
	case SQFS_INODE_EXT_FILE:
		return copy_file(reader, tree, inode, path, error);
	default:
		return true;
	}
}

static bool copy_directory(struct reader *reader, struct gt_tree *tree,
			   const struct directory *directory, GQueue *waiting, GError **error)
{
	int code = sqfs_dir_reader_open_dir(reader->directories, directory->inode, 0);
	for (sqfs_dir_entry_t *entry;
	     !code && !(code = sqfs_dir_reader_read(reader->directories, &entry));) {
		g_autofree char *path =
			g_strdup_printf("%s/%.*s", directory->path, entry->size + 1, entry->name);
		free(entry);
		if (!copy_entry(reader, tree, path, waiting, error))
			return false;
	}
	return check(reader, *directory->path ? directory->path : "/", code, error);
}

static bool unpack(const struct gt_volume *volume, struct gt_tree *tree, GError **error)
{
	__attribute__((cleanup(reader_clear))) struct reader reader;
	struct directory top = { NULL, NULL };
	if (!reader_open(&reader, volume, error) ||
	    !check(&reader, "/", sqfs_dir_reader_get_root_inode(reader.directories, &top.inode),
		   error))
		return false;
	top.path = g_strdup("");
	GQueue waiting = G_QUEUE_INIT;
	g_queue_push_head(&waiting, g_memdup2(&top, sizeof top));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	bool is_fine = true;
	for (struct directory *directory; (directory = g_queue_pop_head(&waiting));
	     directory_free(directory)) {
		bool is_new = g_hash_table_add(
			seen, GUINT_TO_POINTER(directory->inode->base.inode_number));
		is_fine = is_fine && check(&reader, directory->path, is_new ? 0 : -1, error) &&
			  copy_directory(&reader, tree, directory, &waiting, error);
	}
	return is_fine;
}

const struct gt_file_system gt_squashfs = { "squashfs", has, unpack };
