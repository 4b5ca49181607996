/* Reads text as people save and paste it. */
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

#endif
