#include "common/base/input.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>

#include "common/freestanding/limits.h"

enum {
	BLOCK_BYTES = 64 << 10,
	SPARE_DISK_BYTES = 64 << 20, /**< What a spooled file leaves free for other programs. */
};

struct private_input {
	struct gt_input input;
	FILE *file;
	struct archive *reader;
	int64_t expanded;
	GError *failure;
	char block[BLOCK_BYTES];
};

/* Only these are enabled. For some others libarchive would start a program. */
static const struct {
	const char *magic;
	int (*enable)(struct archive *reader);
} compressions[] = {
	{ "\x1f\x8b", archive_read_support_filter_gzip },
	{ "\x28\xb5\x2f\xfd", archive_read_support_filter_zstd },
	{ "\x50\x2a\x4d\x18",
	  archive_read_support_filter_zstd }, // pzstd starts with a frame to skip
	{ "\xfd\x37zXZ", archive_read_support_filter_xz },
	{ "\x04\x22\x4d\x18", archive_read_support_filter_lz4 },
	{ "BZh", archive_read_support_filter_bzip2 },
};

/* glibc's ungetc() takes back more than one byte. */
size_t gt_stream_peek(FILE *stream, void *out, size_t size)
{
	size_t length = fread(out, 1, size, stream);
	for (size_t i = length; i-- > 0;)
		(void)ungetc(((unsigned char *)out)[i], stream);
	return length;
}

static la_ssize_t read_compressed(struct archive *reader, void *data, const void **ret)
{
	struct private_input *self = data;
	size_t length = fread(self->block, 1, sizeof self->block, self->file);
	*ret = self->block;
	if (length || !ferror(self->file))
		return (la_ssize_t)length;
	archive_set_error(reader, errno, "%s", g_strerror(errno));
	return ARCHIVE_FATAL;
}

static bool is_damaged(struct private_input *self, GError **error)
{
	const char *why = archive_error_string(self->reader);
	return gt_fail(error, GT_ERROR_FORMAT, "%s is compressed, and truncated or damaged%s%s",
		       self->input.name, why ? ": " : "", why ? why : "");
}

static ssize_t read_expanded(void *data, char *out, size_t size)
{
	struct private_input *self = data;
	if (self->failure)
		return -1;
	la_ssize_t length = archive_read_data(self->reader, out, size);
	if (length < 0)
		is_damaged(self, &self->failure);
	else if ((self->expanded += length) > (int64_t)self->input.most_gib << 30)
		gt_fail(&self->failure, GT_ERROR_FORMAT, "%s expands past the limit of %d GiB",
			self->input.name, self->input.most_gib);
	return self->failure ? -1 : length;
}

static bool start_expanding(struct private_input *self, int (*enable)(struct archive *reader),
			    GError **error)
{
	self->reader = archive_read_new();
	enable(self->reader);
	archive_read_support_format_raw(self->reader);
	archive_read_support_format_empty(self->reader);
	struct archive_entry *entry;
	if (archive_read_open(self->reader, self, NULL, read_compressed, NULL) != ARCHIVE_OK)
		return is_damaged(self, error);
	int result = archive_read_next_header(self->reader, &entry);
	if (result == ARCHIVE_EOF)
		return gt_fail(error, GT_ERROR_FORMAT, "%s is compressed, and holds nothing",
			       self->input.name);
	if (result != ARCHIVE_OK || archive_filter_count(self->reader) < 2)
		return is_damaged(self, error);
	self->input.is_compressed = true;
	self->input.stream = fopencookie(self, "r", (cookie_io_functions_t){ read_expanded });
	return self->input.stream || gt_fail(error, GT_ERROR_IO, "cannot read %s: %s",
					     self->input.name, g_strerror(errno));
}

struct gt_input *gt_input_open(const char *path, GError **error)
{
	bool is_standard = g_str_equal(path, "-");
	struct private_input *self = g_new0(struct private_input, 1);
	g_autoptr(gt_input) input = &self->input;
	input->name = is_standard ? "standard input" : path;
	input->most_gib = GT_MAX_EXPANDED_GIB;
	input->stream = self->file = is_standard ? stdin : fopen(path, "re");
	char start[8] = "";
	if (!self->file ||
	    (!gt_stream_peek(self->file, start, sizeof start - 1) && ferror(self->file))) {
		gt_fail(error, GT_ERROR_IO, "cannot %s %s: %s", self->file ? "read" : "open",
			input->name, g_strerror(errno));
		return NULL;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(compressions); i++)
		if (g_str_has_prefix(start, compressions[i].magic) &&
		    !start_expanding(self, compressions[i].enable, error))
			return NULL;
	return g_steal_pointer(&input);
}

void gt_input_free(struct gt_input *input)
{
	struct private_input *self = (struct private_input *)input;
	if (!self)
		return;
	if (input->stream && input->is_compressed)
		(void)fclose(input->stream);
	archive_read_free(self->reader);
	if (self->file && self->file != stdin)
		(void)fclose(self->file);
	g_clear_error(&self->failure);
	g_free(self);
}

bool gt_input_check(struct gt_input *input, GError **error)
{
	const GError *failure = ((struct private_input *)input)->failure;
	if (!failure)
		return true;
	g_clear_error(error);
	g_propagate_error(error, g_error_copy(failure));
	return false;
}

/* A block of zeros is left as a hole. Sets errno on failure. */
static bool write_block(int fd, const char *block, size_t length, off_t offset)
{
	if (!*block && memcmp(block, block + 1, length - 1) == 0)
		return true;
	struct statvfs disk;
	bool is_full = fstatvfs(fd, &disk) == 0 && disk.f_blocks &&
		       (uint64_t)disk.f_bavail * disk.f_frsize < SPARE_DISK_BYTES;
	errno = ENOSPC; // A short write sets no errno, and means the same.
	return !is_full && pwrite(fd, block, length, offset) == (ssize_t)length;
}

int gt_input_spool(struct gt_input *input, GError **error)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "graphtop-XXXXXX", NULL);
	gt_autofd int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
	bool is_written = fd >= 0 && unlink(path) == 0;
	g_autofree char *block = g_malloc(BLOCK_BYTES);
	off_t size = 0;
	for (size_t length; is_written && (length = fread(block, 1, BLOCK_BYTES, input->stream));
	     size += (off_t)length)
		is_written = write_block(fd, block, length, size);
	if (!gt_input_check(input, error))
		return -1;
	if (is_written && !ferror(input->stream) && ftruncate(fd, size) == 0)
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	gt_fail(error, GT_ERROR_IO,
		"cannot copy %s to %s: %s; set TMPDIR to a place with room for it", input->name,
		g_get_tmp_dir(), g_strerror(errno));
	return -1;
}
