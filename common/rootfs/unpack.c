#include "common/rootfs/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/rootfs/disk.h"
#include "common/rootfs/read_ahead.h"

#define WHITEOUT ".wh."

typedef struct archive archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive, archive_read_free)

static bool cannot_read(struct gt_tree *tree, struct archive *reader, GError **error)
{
	const char *why = archive_error_string(reader);
	if (archive_errno(reader) == EACCES)
		return gt_fail(error, GT_ERROR_IO, "cannot read %s: %s", tree->root.image,
			       g_strerror(EACCES));
	return gt_fail(error, GT_ERROR_FORMAT, "%s is truncated or damaged%s%s", tree->root.image,
		       why && *why ? ": " : "", why ? why : "");
}

static bool copy_data(struct gt_tree *tree, struct archive *reader, int fd, GError **error)
{
	for (;;) {
		const void *block;
		size_t size;
		la_int64_t offset;
		int result = archive_read_data_block(reader, &block, &size, &offset);
		if (result != ARCHIVE_OK)
			return result == ARCHIVE_EOF || cannot_read(tree, reader, error);
		if (!gt_tree_write(tree, fd, block, size, offset, error))
			return false;
	}
}

static bool copy_file(struct gt_tree *tree, struct archive *reader, struct archive_entry *entry,
		      const char *path, GError **error)
{
	gt_autofd int fd = gt_tree_add_file(tree, path, archive_entry_perm(entry),
					    archive_entry_size(entry), error);
	return fd >= 0 && copy_data(tree, reader, fd, error);
}

/* In a cpio archive, the contents come with a file's last name. */
static bool copy_hard_link(struct gt_tree *tree, struct archive *reader,
			   struct archive_entry *entry, const char *path, GError **error)
{
	if (!gt_tree_add_hard_link(tree, path, archive_entry_hardlink(entry), error))
		return false;
	if (archive_entry_size(entry) <= 0)
		return true;
	gt_autofd int fd = gt_tree_reopen_file(tree, path, archive_entry_size(entry), error);
	return fd >= 0 && copy_data(tree, reader, fd, error);
}

static bool copy_entry(struct gt_tree *tree, struct archive *reader, struct archive_entry *entry,
		       const char *path, GError **error)
{
	if (archive_entry_hardlink(entry))
		return copy_hard_link(tree, reader, entry, path, error);
	if (archive_entry_symlink(entry))
		return gt_tree_add_symlink(tree, path, archive_entry_symlink(entry), error);
	if (archive_entry_filetype(entry) == AE_IFDIR)
		return gt_tree_add_directory(tree, path, error);
	return archive_entry_filetype(entry) != AE_IFREG ||
	       copy_file(tree, reader, entry, path, error);
}

static bool open_file(const char *source, struct gt_tree *tree, struct archive *reader,
		      GError **error)
{
	archive_read_support_filter_all(reader);
	return archive_read_open_filename(reader, source, 1 << 20) == ARCHIVE_OK ||
	       cannot_read(tree, reader, error);
}

/* The first entry of a raw reader is the whole file, with any compression undone. */
static struct archive *raw_reader_new(void)
{
	struct archive *reader = archive_read_new();
	archive_read_support_format_raw(reader);
	archive_read_support_format_empty(reader);
	return reader;
}

static bool open_archive(const char *source, struct gt_tree *tree, struct archive *reader,
			 GError **error)
{
	g_autoptr(archive) raw = raw_reader_new();
	struct archive_entry *entry;
	if (!open_file(source, tree, raw, NULL) || archive_filter_count(raw) < 2 ||
	    archive_read_next_header(raw, &entry) != ARCHIVE_OK)
		return open_file(source, tree, reader, error);
	return gt_archive_open_ahead(reader, g_steal_pointer(&raw)) == ARCHIVE_OK ||
	       cannot_read(tree, reader, error);
}

static struct archive *archive_reader_new(void)
{
	struct archive *reader = archive_read_new();
	archive_read_support_format_tar(reader);
	archive_read_support_format_cpio(reader);
	archive_read_support_format_zip_seekable(reader);
	return reader;
}

static bool copy_wanted(struct gt_tree *tree, struct archive *reader, struct archive_entry *entry,
			const char *path, void *context, GError **error)
{
	const struct gt_unpacking *how = context;
	return (how->globs && !gt_glob_matches(path, how->globs)) ||
	       copy_entry(tree, reader, entry, path, error);
}

typedef bool (*entry_copier)(struct gt_tree *tree, struct archive *reader,
			     struct archive_entry *entry, const char *path, void *context,
			     GError **error);

static bool copy_entries(const char *source, struct gt_tree *tree, entry_copier copy, void *context,
			 GError **error)
{
	g_autoptr(archive) reader = archive_reader_new();
	if (!open_archive(source, tree, reader, error))
		return false;
	for (struct archive_entry *entry;;) {
		int result = archive_read_next_header(reader, &entry);
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
			return result == ARCHIVE_EOF || cannot_read(tree, reader, error);
		const char *path = archive_entry_pathname(entry);
		if (!path)
			return cannot_read(tree, reader, error);
		if (!copy(tree, reader, entry, path, context, error))
			return false;
	}
}

/* libarchive converts names to the locale's encoding, and loses those that do not fit. */
static bool copy_archive(const char *source, struct gt_tree *tree, entry_copier copy, void *context,
			 GError **error)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
	bool is_copied = copy_entries(source, tree, copy, context, error);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return is_copied;
}

/* Delete what the lower layers have at @p path. @p added holds the locations of this layer's. */
static void remove_lower(struct gt_tree *tree, GHashTable *added, const char *path);

static void remove_lower_children(struct gt_tree *tree, GHashTable *added, const char *directory)
{
	g_autoptr(GPtrArray) children = gt_rootfs_list(&tree->root, directory, "*");
	gt_each(char, child, children)
		remove_lower(tree, added, child);
}

static void remove_lower(struct gt_tree *tree, GHashTable *added, const char *path)
{
	g_autofree char *place = gt_tree_locate_entry(tree, path);
	struct stat status;
	if (!place || !g_hash_table_contains(added, place))
		gt_tree_remove(tree, path);
	else if (lstat(place, &status) == 0 && S_ISDIR(status.st_mode))
		remove_lower_children(tree, added, path);
}

static void note_added(const struct gt_tree *tree, GHashTable *added, const char *path)
{
	char *place = gt_tree_locate_entry(tree, path);
	// An archive need not list the directories above a file.
	while (place && g_hash_table_add(added, place) &&
	       strlen(place) > strlen(tree->root.directory))
		place = g_path_get_dirname(place);
}

/*
 * A whiteout deletes a name of the lower layers, or if it is opaque all that a directory has. It
 * may come after files of its own layer, which must survive it.
 */
static bool copy_over(struct gt_tree *tree, struct archive *reader, struct archive_entry *entry,
		      const char *path, void *added, GError **error)
{
	g_autofree char *tidy = g_canonicalize_filename(path, "/"),
			*directory = g_path_get_dirname(tidy);
	const char *name = gt_text_basename(tidy);
	if (g_str_equal(name, WHITEOUT WHITEOUT ".opq")) {
		remove_lower_children(tree, added, directory);
	} else if (GT_MATCHES(name, WHITEOUT "?*")) {
		g_autofree char *hidden =
			g_build_filename(directory, name + strlen(WHITEOUT), NULL);
		remove_lower(tree, added, hidden);
	}
	if (g_str_has_prefix(name, WHITEOUT))
		return true;
	// Only two directories merge. Anything else replaces what was there.
	g_autofree char *place = gt_tree_locate_entry(tree, tidy);
	struct stat status;
	if (place && lstat(place, &status) == 0 &&
	    S_ISDIR(status.st_mode) != (archive_entry_filetype(entry) == AE_IFDIR))
		gt_tree_remove(tree, tidy);
	if (!copy_entry(tree, reader, entry, path, error))
		return false;
	note_added(tree, added, tidy);
	return true;
}

bool gt_unpack_layer(const char *source, struct gt_tree *tree, GError **error)
{
	g_autoptr(GHashTable) added = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return copy_archive(source, tree, copy_over, added, error);
}

static bool refuse_unknown(const struct gt_tree *tree, const char *path, GError **error)
{
	char head[32] = "";
	gt_autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = read(fd, head, sizeof head - 1);
	if (length < 0)
		return gt_fail(error, GT_ERROR_IO, "cannot read %s: %s", tree->root.image,
			       g_strerror(fd < 0 ? EACCES : errno));
	const char *kind = !length ? "empty"
			   : g_str_has_prefix(head, "QFI\xfb")
				   ? "a qcow2 image; make it raw with qemu-img convert"
			   : g_str_has_prefix(head, ":\xff&\xed")
				   ? "an Android sparse image; expand it with simg2img"
			   : g_str_has_prefix(head, "version https://git-lfs")
				   ? "a Git LFS pointer; run `git lfs pull`"
				   : "no archive, file system or disk image, or is truncated";
	return gt_fail(error, GT_ERROR_FORMAT, "%s is %s", tree->root.image, kind);
}

/* Reading a disk needs seeking, so a compressed one is first expanded into a sparse file. */
static bool copy_packed_disk(struct gt_tree *tree, struct archive *reader, struct gt_unpacking *how,
			     GError **error)
{
	g_autoptr(gt_scratch) scratch = gt_scratch_new(error);
	if (!scratch)
		return false;
	g_auto(gt_tree) holder = { .root = { tree->root.image, scratch->path, NULL } };
	gt_autofd int fd = gt_tree_add_file(&holder, "disk", 0600, 0, error);
	g_autofree char *path = g_build_filename(scratch->path, "disk", NULL);
	if (fd < 0 || !copy_data(&holder, reader, fd, error))
		return false;
	if (ftruncate(fd, holder.bytes) != 0)
		return gt_fail(error, GT_ERROR_IO, "cannot expand %s: %s", tree->root.image,
			       g_strerror(errno));
	return gt_disk_is_recognized(path) ? gt_disk_unpack(path, how, tree, error)
					   : refuse_unknown(tree, path, error);
}

static bool copy_image(const char *source, struct gt_unpacking *how, struct gt_tree *tree,
		       GError **error)
{
	if (gt_disk_is_recognized(source))
		return gt_disk_unpack(source, how, tree, error);
	// A disk that starts with zeros passes for an archive with no entries.
	g_autoptr(archive) reader = archive_reader_new();
	struct archive_entry *entry;
	if (open_file(source, tree, reader, NULL) &&
	    archive_read_next_header(reader, &entry) >= ARCHIVE_WARN && archive_file_count(reader))
		return copy_archive(source, tree, copy_wanted, how, error);
	g_autoptr(archive) raw = raw_reader_new();
	if (!open_file(source, tree, raw, error))
		return false;
	if (archive_filter_count(raw) < 2)
		return refuse_unknown(tree, source, error);
	return archive_read_next_header(raw, &entry) == ARCHIVE_OK
		       ? copy_packed_disk(tree, raw, how, error)
		       : cannot_read(tree, raw, error);
}

/* What this user may not read is left out: a root file system has a few such files. */
static bool copy_directory(const char *source, struct gt_tree *tree, GError **error)
{
	g_autoptr(archive) reader = archive_read_disk_new();
	archive_read_disk_set_behavior(
		reader, ARCHIVE_READDISK_NO_TRAVERSE_MOUNTS | ARCHIVE_READDISK_NO_XATTR |
				ARCHIVE_READDISK_NO_ACL | ARCHIVE_READDISK_NO_FFLAGS);
	if (archive_read_disk_open(reader, source) != ARCHIVE_OK)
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
		if (!copy_entry(tree, reader, entry, path + strlen(source), error))
			return false;
	}
}

bool gt_unpack(const char *source, struct gt_unpacking *how, struct gt_tree *tree, GError **error)
{
	struct stat status;
	if (stat(source, &status) != 0)
		return gt_fail(error, GT_ERROR_IO, "cannot open %s: %s", source, g_strerror(errno));
	if (S_ISDIR(status.st_mode))
		return copy_directory(source, tree, error);
	if (!S_ISREG(status.st_mode))
		return gt_fail(error, GT_ERROR_FORMAT, "%s is not a regular file", source);
	return how->globs ? copy_archive(source, tree, copy_wanted, how, error)
			  : copy_image(source, how, tree, error);
}

bool gt_unpack_head(const char *source, void *out, size_t size)
{
	g_autoptr(archive) reader = raw_reader_new();
	archive_read_support_filter_all(reader);
	struct archive_entry *entry;
	return archive_read_open_filename(reader, source, 1 << 16) == ARCHIVE_OK &&
	       archive_read_next_header(reader, &entry) == ARCHIVE_OK &&
	       archive_read_data(reader, out, size) == (la_ssize_t)size;
}
