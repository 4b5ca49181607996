/* Reads text as people save and paste it, and searches it even where its lines were wrapped. */
#ifndef GT_PASTE_H
#define GT_PASTE_H
#include "common/base/error.h"
#include "common/base/json.h"

/**
 * Returns the text of a file, or of standard input for "-", as UTF-8 with LF line ends. Escape
 * sequences, indentation and "> " quoting are removed.
 */
GString *gt_paste_read(const char *path, GError **error);

/** Clean @p text as gt_paste_read() does. A leading "> " is removed only if @p is_quoted. */
void gt_paste_clean(GString *text, bool is_quoted);

/** Read a file as gt_paste_read() does, and parse it as JSON. */
json_t *gt_paste_read_json(const char *path, GError **error);

/**
 * Returns a regex for a line that printf made from @p format. A line break may fall anywhere in it,
 * and a space stands for any white space or none. Each of these is a field:
 *
 *   %8x, %16x  so many hex digits        %d  a decimal number
 *   %x         hex digits                %w  a word
 *   %s         any short text            %*  short text that is not captured
 *
 * A field of no fixed width that ends the format ends with its line.
 */
GRegex *gt_paste_regex_new(const char *format);

/** Returns a matched field without its line breaks. The caller frees it. */
char *gt_match_text(const GMatchInfo *match, int field);
uint64_t gt_match_number(const GMatchInfo *match, int field, unsigned base);

#endif
