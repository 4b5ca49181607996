/* What a Python file imports and which libraries it names, read from its text. Nothing is run. */
#ifndef GT_INSTALLED_PYTHON_SOURCE_H
#define GT_INSTALLED_PYTHON_SOURCE_H
#include "common/base/base.h"

/** Whether a statement runs when its module is imported, and so whether it may fail. */
enum gt_need {
	GT_NEED_ALWAYS,
	GT_NEED_CONDITIONAL, /**< Under an `if` or in a loop. */
	GT_NEED_GUARDED,     /**< In a `try` that goes on after a failed import. */
	GT_NEED_LATER,	     /**< In a function. */
	GT_NEED_NEVER,
};

struct gt_mention {
	enum {
		GT_MENTION_MODULE,  /**< As written, so with leading dots if it is relative. */
		GT_MENTION_MEMBER,  /**< "a.b" for `from a import b`, which may be no module. */
		GT_MENTION_LIBRARY, /**< A string that may name a library or an extension. */
		GT_MENTION_CALL,    /**< Only from gt_python_source_find_calls(). */
	} kind;
	enum gt_need need;
	char *text;
	char *function; /**< The outermost one around it, or NULL. */
};

struct gt_python_source {
	GArray *mentions;    /**< In order. Imports in functions are left out. */
	bool opens_globally; /**< It uses RTLD_GLOBAL. */
};

struct gt_python_source *gt_python_source_parse(const char *text);

/** The same, but the calls of @p function are mentioned too. */
struct gt_python_source *gt_python_source_find_calls(const char *text, const char *function);
void gt_python_source_free(struct gt_python_source *source);

/** Whether the string @p literal, which may be a path or a pattern, names the file @p name. */
bool gt_python_literal_names(const char *literal, const char *name);

#endif
