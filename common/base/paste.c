#include "common/base/paste.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/input.h"
#include "common/base/text.h"
#include "common/freestanding/limits.h"

enum {
	HUGE_PAGE_BYTES = 2 << 20
};

/* Faulting in small pages takes longer than searching the text that they hold. */
static void make_room(GString *text, const struct gt_input *input, size_t most)
{
	struct stat status;
	if (input->is_compressed || fstat(fileno(input->stream), &status) != 0 ||
	    status.st_size < 2 * (off_t)HUGE_PAGE_BYTES || (uint64_t)status.st_size > most)
		return;
	g_string_truncate(g_string_set_size(text, (size_t)status.st_size), 0);
	size_t skipped = -(uintptr_t)text->str % HUGE_PAGE_BYTES;
	(void)madvise(text->str + skipped, (size_t)status.st_size - skipped, MADV_HUGEPAGE);
}

static bool read_all(const char *path, size_t most, GString *text, GError **error)
{
	g_autoptr(gt_input) input = gt_input_open(path, error);
	if (!input)
		return false;
	const char *name = input->name;
	make_room(text, input, most);
	char block[1 << 16];
	for (size_t length; (length = fread(block, 1, sizeof block, input->stream));) {
		if (text->len + length > most)
			return gt_fail(error, GT_ERROR_FORMAT, "%s is larger than %zu MiB%s", name,
				       most >> 20,
				       most == GT_MAX_LOG_BYTES ? "; pass its end, with tail" : "");
		g_string_append_len(text, block, (gssize)length);
	}
	if (!gt_input_check(input, error))
		return false;
	if (ferror(input->stream))
		return gt_fail(error, GT_ERROR_IO, "cannot read %s: %s", name, g_strerror(errno));

	static const char *const binaries[][2] = {
		{ "LPKSHHRH", "a binary journal; pipe it through journalctl --file" },
		{ "\177ELF", "a program or a core, not text" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(binaries); i++)
		if (g_str_has_prefix(text->str, binaries[i][0]))
			return gt_fail(error, GT_ERROR_FORMAT, "%s is %s", name, binaries[i][1]);
	return true;
}

/* End every line with LF. Drop NULs, which a crash leaves in a log, and bytes that UTF-8 never has.
 */
static void drop_bytes(GString *text)
{
	if (strlen(text->str) == text->len && !strchr(text->str, '\r') &&
	    !strchr(text->str, '\xfe') && !strchr(text->str, '\xff'))
		return;
	size_t kept = 0;
	bool is_after_return = false;
	for (size_t i = 0; i < text->len; i++) {
		char byte = text->str[i];
		if (!byte || byte == '\xfe' || byte == '\xff')
			continue;
		if (!is_after_return || (byte != '\r' && byte != '\n'))
			text->str[kept++] = (char)(byte == '\r' ? '\n' : byte);
		is_after_return = byte == '\r';
	}
	g_string_truncate(text, kept);
}

static void drop_decoration(GString *text, bool is_quoted)
{
	char *to = text->str;
	for (const char *from = text->str; *from;) {
		bool starts_line = to == text->str || to[-1] == '\n';
		if (strncmp(from, "\033[", 2) == 0) {
			from += 2 + strspn(from + 2, "0123456789;:?");
			from += *from != '\0';
		} else if (strncmp(from, "\033]", 2) == 0) {
			// A window title or a hyperlink runs up to a bell or a string terminator.
			from += 2 + strcspn(from + 2, "\a\033\n");
			from += *from == '\a' ? 1 : strncmp(from, "\033\\", 2) == 0 ? 2 : 0;
		} else if (strncmp(from, "\ufeff", 3) == 0) {
			// A zero-width space, which remains wherever two files were joined.
			from += 3;
		} else if (strncmp(from, "\u00a0", 2) == 0) {
			*to++ = ' ';
			from += 2;
		} else if (starts_line &&
			   ((is_quoted && strncmp(from, "> ", 2) == 0) || strchr(" \t", *from))) {
			from++;
		} else {
			// Nothing else is dropped before the end of the line, or one of these
			// bytes.
			size_t length = *from == '\n' ? 1 : 1 + strcspn(from + 1, "\n\033\xef\xc2");
			length += *from != '\n' && from[length] == '\n';
			if (to != from)
				memmove(to, from, length);
			to += length;
			from += length;
		}
	}
	g_string_truncate(text, (size_t)(to - text->str));
}

void gt_paste_clean(GString *text, bool is_quoted)
{
	gt_text_decode(text);
	drop_bytes(text);
	drop_decoration(text, is_quoted);
}

static GString *read_clean(const char *path, size_t most, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	if (!read_all(path, most, text, error))
		return NULL;
	gt_paste_clean(text, true);
	return g_steal_pointer(&text);
}

GString *gt_paste_read(const char *path, GError **error)
{
	return read_clean(path, GT_MAX_LOG_BYTES, error);
}

json_t *gt_paste_read_json(const char *path, GError **error)
{
	g_autoptr(GString) text = read_clean(path, GT_MAX_TEXT_BYTES, error);
	json_error_t problem;
	json_t *document = text ? json_loads(text->str, JSON_REJECT_DUPLICATES, &problem) : NULL;
	if (text && !document)
		gt_fail(error, GT_ERROR_FORMAT, "%s is not JSON: line %d: %s", path, problem.line,
			problem.text);
	gt_json_make_whole(document);
	return document;
}
