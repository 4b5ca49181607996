#ifndef GT_TEXT_H
#define GT_TEXT_H
#include "common/base/base.h"
#include "common/freestanding/glob.h"

/** @p text with control characters, direction overrides and bad UTF-8 written as escapes. */
char *gt_text_printable(const char *text);

/** "850 ms", "41 min", "3 h 5 min". */
char *gt_text_duration(int64_t ns);

/** "a", "a and b", "a, b and c"; past @p most items, "a, b and 5 more". */
char *gt_text_list(const GPtrArray *items, unsigned most);

/** The part of @p path after its last slash. Points into @p path. */
const char *gt_text_basename(const char *path);

/** The first group of the first match, line by line, of a regular expression; or NULL. */
char *gt_text_capture(const char *text, const char *pattern);

/** Free @p *text, and put @p owned in its place. */
void gt_text_replace(char **text, char *owned);

/** Append a copy of @p text to @p strings unless it is there already. */
void gt_text_add_once(GPtrArray *strings, const char *text);

#endif
