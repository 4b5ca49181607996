/*
 * PCRE2's compiled code, for patterns that run on every line of a large file. GRegex allocates for
 * each match, which then costs more than the matching.
 */
#ifndef GT_REGEX_H
#define GT_REGEX_H
#include "common/base/base.h"

enum {
	GT_MOST_FIELDS = 7
};

/** Parts of the text that was searched. Field 0 is the whole match; an unset one is empty. */
struct gt_match {
	struct {
		const char *start, *end;
	} fields[GT_MOST_FIELDS + 1];
};

/** @p pattern must be valid. An anchored regex matches only at the start of the text. */
struct gt_regex *gt_regex_new(const char *pattern, bool is_anchored);
void gt_regex_free(struct gt_regex *regex);
typedef struct gt_regex gt_regex;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_regex, gt_regex_free)

/** A match that takes very much backtracking counts as none. Not for two threads at once. */
bool gt_regex_match(struct gt_regex *regex, const char *text, size_t length, struct gt_match *ret);

/** Returns a field without its line breaks and outer spaces. The caller frees it. */
char *gt_match_text(const struct gt_match *match, int field);

/** The value of a field of digits, which may be broken over lines. Too large a one saturates. */
uint64_t gt_match_number(const struct gt_match *match, int field, unsigned base);

#endif
