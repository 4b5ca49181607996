/* Text as people save and paste it, and searching it wherever its lines were wrapped. */
#ifndef GT_PASTE_H
#define GT_PASTE_H
#include "common/base/error.h"
#include "common/base/json.h"

/** Of a file, or "-": as UTF-8 with plain line ends, and no BOM, escape sequence or quoting. */
GString *gt_paste_read(const char *path, GError **error);

/** The same for text that has already been read. Unless @p is_quoted, a leading "> " stays. */
void gt_paste_clean(GString *text, bool is_quoted);

/** The same, as a JSON object. */
json_t *gt_paste_read_json(const char *path, GError **error);

/**
 * A pattern for a line that printf made from @p format. A line break may fall anywhere in it, and
 * a space stands for any white space or none. Each of these is a field:
 *
 *   %8x, %16x  so many hex digits        %d  a decimal number
 *   %x         hex digits                %w  a word
 *   %s         any short text            %*  the same, but not a field
 *
 * A field of no fixed width that ends the format ends with its line.
 */
GRegex *gt_paste_regex_new(const char *format);

/** The field without line breaks. The caller frees it. */
char *gt_match_text(const GMatchInfo *match, int field);
uint64_t gt_match_number(const GMatchInfo *match, int field, unsigned base);

#endif
