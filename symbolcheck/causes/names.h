/* C++ symbols as people read them, and the ways in which two builds spell one declaration. */
#ifndef GT_CAUSES_NAMES_H
#define GT_CAUSES_NAMES_H
#include "common/base/base.h"

/** In the order of precedence: a change of version may cause all the other differences too. */
enum gt_spelling {
	GT_SPELLING_VERSION,
	GT_SPELLING_LIBCXX,
	GT_SPELLING_STRING_ABI,
	GT_SPELLING_STANDARD,
	GT_SPELLING_ABSEIL,
	GT_SPELLINGS,
};

/** Demangle @p symbol, and shorten the names of string types. A C name comes back as it is. */
char *gt_name_readable(const char *symbol);

/** A readable name without any of the differences in spelling. */
char *gt_name_neutral(const char *readable);

/** The first difference between two readable names whose neutral forms are equal. */
enum gt_spelling gt_name_difference(const char *a, const char *b);

/** The length of a readable name without its parameters. */
size_t gt_name_head_length(const char *readable);

struct gt_identifier {
	const char *text;
	size_t length;
};

/** The last identifier of a symbol's name and the one around it, found without demangling. */
struct gt_identifier gt_name_stem(const char *symbol, struct gt_identifier *owner);

bool gt_name_is_protobuf(const char *symbol);
bool gt_name_is_abseil(const char *symbol);

/** A copy of @p text in which the words that @p other lacks stand between @p open and @p close. */
char *gt_name_mark(const char *text, const char *other, const char *open, const char *close);

#endif
