#ifndef GT_TEXT_H
#define GT_TEXT_H
#include "common/base/base.h"
#include "common/freestanding/glob.h"

/** What a byte order mark says. Text without one is UTF-8, and the length is 0. */
struct gt_bom {
	enum {
		GT_UTF8,
		GT_UTF16_LE,
		GT_UTF16_BE
	} encoding;
	size_t length;
};

/** Returns the byte order mark at the start of @p bytes, for readers that cannot copy their input.
 */
struct gt_bom gt_text_bom(const void *bytes, size_t length);

/** Convert the contents of a file to UTF-8 without a byte order mark, in place. */
void gt_text_decode(GString *bytes);

/** Returns a copy of @p text with U+FFFD for bad UTF-8. A @p length of -1 means up to the NUL. */
char *gt_text_repair(const char *text, gssize length);

/** Returns how many columns of a terminal @p text takes, once gt_text_printable() has escaped it.
 */
int gt_text_width(const char *text);
int gt_text_character_width(gunichar character);

/** Returns @p text with control characters, direction overrides and bad UTF-8 as escapes. */
char *gt_text_printable(const char *text);

/** Returns a duration such as "850 ms", "41 min" or "3 h 5 min". */
char *gt_text_duration(int64_t ns);

/** Returns "a", "a and b" or "a, b and c"; past @p most items, "a, b and 5 more". */
char *gt_text_list(const GPtrArray *items, unsigned most);

/** Returns a pointer to the part of @p path after its last slash. */
const char *gt_text_basename(const char *path);

/**
 * Returns the first group of the first match of @p pattern, or NULL. ^ and $ match at each line.
 */
char *gt_text_capture(const char *text, const char *pattern);

/** Free @p *text, and put @p owned in its place. */
void gt_text_replace(char **text, char *owned);

/** Append a copy of @p text to @p strings unless it is there already. */
void gt_text_add_once(GPtrArray *strings, const char *text);

#endif
