#include "inspector/kernels/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/text.h"

GBytes *gt_bytes_map_file(const char *path, GError **error)
{
	// O_NONBLOCK: a FIFO given by mistake must fail, not hang.
	gt_autofd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0) {
		gt_fail(error, GT_ERROR_IO, "cannot open %s: %s", path, g_strerror(errno));
		return NULL;
	}
	if (!S_ISREG(status.st_mode)) {
		gt_fail(error, GT_ERROR_IO, "%s is not a regular file", path);
		return NULL;
	}
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, error);
	if (!file)
		g_prefix_error(error, "%s: ", path);
	return file ? g_mapped_file_get_bytes(file) : NULL;
}

struct gt_bytes gt_bytes_of(GBytes *bytes)
{
	size_t size;
	const uint8_t *data = g_bytes_get_data(bytes, &size);
	data = data ? data : (const uint8_t *)"";
	return (struct gt_bytes){ data, data + size };
}

int gt_bytes_skip_space(struct gt_bytes *text)
{
	for (bool in_comment = false; text->at < text->end; text->at++) {
		in_comment = *text->at == '#' || (in_comment && *text->at != '\n');
		if (!in_comment && !g_ascii_isspace(*text->at))
			return *text->at;
	}
	return EOF;
}

struct gt_bytes gt_bytes_skip_preamble(struct gt_bytes text)
{
	text.at += gt_text_bom(text.at, (size_t)(text.end - text.at)).length;
	gt_bytes_skip_space(&text);
	return text;
}
