#ifndef GT_GLOB_H
#define GT_GLOB_H
#include <fnmatch.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* In a UTF-8 locale fnmatch() first widens both strings, and nearly all patterns fail. */
static inline bool gt_glob_may_match(const char *text, const char *pattern)
{
	const char *literal = pattern + strspn(pattern, "*");
	size_t length = strcspn(literal, "*?[\\");
	return literal == pattern ? strncmp(text, literal, length) == 0
				  : memmem(text, strlen(text), literal, length) != NULL;
}

/** Whether @p text matches a glob in the NULL-terminated @p patterns. NULL matches nothing. */
static inline bool gt_glob_matches(const char *text, const char *const *patterns)
{
	for (; text && *patterns; patterns++)
		if (gt_glob_may_match(text, *patterns) && fnmatch(*patterns, text, 0) == 0)
			return true;
	return false;
}
#define GT_MATCHES(text, ...) gt_glob_matches((text), (const char *const[]){ __VA_ARGS__, NULL })

#endif
