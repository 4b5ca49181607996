#include "common/root/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/glob.h"
#include "common/root/tree.h"

typedef struct archive archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive, archive_read_free)

static bool cannot_read(struct gt_tree *tree, struct archive *reader, GError **error)
{
	const char *why = archive_error_string(reader);
	return gt_fail(error, GT_ERROR_FORMAT, "cannot read %s: %s", tree->root.image,
		       why && *why ? why : "it is truncated or damaged");
}

static bool copy_file(struct gt_tree *tree, struct archive *reader, struct archive_entry *entry,
		      const char *path, GError **error)
{
	gt_autofd int fd = gt_tree_add_file(tree, path, archive_entry_perm(entry),
					    archive_entry_size(entry), error);
	while (fd >= 0) {
		const void *block;
		size_t size;
		la_int64_t offset;
		int result = archive_read_data_block(reader, &block, &size, &offset);
		if (result != ARCHIVE_OK)
			return result == ARCHIVE_EOF || cannot_read(tree, reader, error);
		if (!gt_tree_write(tree, fd, block, size, offset, error))
			break;
	}
	return false;
}

static bool copy_entry(struct gt_tree *tree, struct archive *reader, struct archive_entry *entry,
		       const char *path, GError **error)
{
	if (archive_entry_hardlink(entry))
		return gt_tree_add_hard_link(tree, path, archive_entry_hardlink(entry), error);
	if (archive_entry_symlink(entry))
		return gt_tree_add_symlink(tree, path, archive_entry_symlink(entry), error);
	if (archive_entry_filetype(entry) == AE_IFDIR)
		return gt_tree_add_directory(tree, path, error);
	return archive_entry_filetype(entry) != AE_IFREG ||
	       copy_file(tree, reader, entry, path, error);
}

static bool copy_archive(struct gt_tree *tree, const char *const *globs, GError **error)
{
	g_autoptr(archive) reader = archive_read_new();
	archive_read_support_filter_all(reader);
	archive_read_support_format_tar(reader);
	archive_read_support_format_cpio(reader);
	archive_read_support_format_zip_seekable(reader);
	if (archive_read_open_filename(reader, tree->root.image, 1 << 20) != ARCHIVE_OK)
		return cannot_read(tree, reader, error);
	for (struct archive_entry *entry;;) {
		int result = archive_read_next_header(reader, &entry);
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
			return result == ARCHIVE_EOF || cannot_read(tree, reader, error);
		const char *path = archive_entry_pathname(entry);
		if (path && (!globs || gt_glob_matches(path, globs)) &&
		    !copy_entry(tree, reader, entry, path, error))
			return false;
	}
}

/* What this user may not read is left out: a root file system has a few such files. */
static bool copy_directory(struct gt_tree *tree, GError **error)
{
	g_autoptr(archive) reader = archive_read_disk_new();
	archive_read_disk_set_behavior(
		reader, ARCHIVE_READDISK_NO_TRAVERSE_MOUNTS | ARCHIVE_READDISK_NO_XATTR |
				ARCHIVE_READDISK_NO_ACL | ARCHIVE_READDISK_NO_FFLAGS);
	if (archive_read_disk_open(reader, tree->root.image) != ARCHIVE_OK)
		return cannot_read(tree, reader, error);
	for (struct archive_entry *entry;;) {
		int result = archive_read_next_header(reader, &entry);
		if (result == ARCHIVE_FAILED)
			continue;
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
			return result == ARCHIVE_EOF || cannot_read(tree, reader, error);
		const char *path = archive_entry_pathname(entry);
		if (!archive_entry_symlink(entry) && access(path, R_OK) != 0)
			continue;
		archive_read_disk_descend(reader);
		if (!copy_entry(tree, reader, entry, path + strlen(tree->root.image), error))
			return false;
	}
}

bool gt_unpack(const char *source, const char *const *globs, const char *destination,
	       GError **error)
{
	struct gt_tree tree = { .root = { (char *)source, (char *)destination, NULL } };
	struct stat status;
	if (stat(source, &status) != 0)
		return gt_fail(error, GT_ERROR_IO, "cannot open %s: %s", source, g_strerror(errno));
	if (S_ISDIR(status.st_mode))
		return copy_directory(&tree, error);
	if (!S_ISREG(status.st_mode))
		return gt_fail(error, GT_ERROR_FORMAT, "%s is not a regular file", source);
	return copy_archive(&tree, globs, error);
}
