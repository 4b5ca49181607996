/* Searches a pasted text for lines that printf made, even where they were wrapped. */
#ifndef GT_PASTE_SEARCH_H
#define GT_PASTE_SEARCH_H
#include "common/base/regex.h"

enum {
	GT_MOST_FORMATS = 64
};

/**
 * A search for any of @p formats, which must outlive it. A line break may fall anywhere in a
 * format, case is ignored, and a space stands for any white space or none. Each of these is a
 * field:
 *
 *   %8x, %16x  so many hex digits        %d  a decimal number
 *   %x         hex digits                %w  a word
 *   %s         any short text            %*  short text that is not captured
 *
 * A field of no fixed width that ends the format ends with its line. A format starts with text, and
 * the search is the faster the longer the shortest such start is.
 */
struct gt_paste_search *gt_paste_search_new(const char *const *formats, size_t count);
void gt_paste_search_free(struct gt_paste_search *search);
typedef struct gt_paste_search gt_paste_search;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_paste_search, gt_paste_search_free)

/**
 * Finds the earliest match from @p text up to @p end. Returns the index of the first format that
 * matches there, or GT_ABSENT.
 */
int gt_paste_search_find(struct gt_paste_search *search, const char *text, const char *end,
			 struct gt_match *ret);

/** From now on, find only the first @p count formats. */
void gt_paste_search_narrow(struct gt_paste_search *search, size_t count);

/** Finds the first match of one format. */
bool gt_paste_find(const char *text, const char *format, struct gt_match *ret);

#endif
