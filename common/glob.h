#ifndef GT_GLOB_H
#define GT_GLOB_H
#include <fnmatch.h>
#include <stdbool.h>
#include <stddef.h>

/** Whether @p text matches a glob in the NULL-terminated @p patterns. NULL matches nothing. */
static inline bool gt_glob_matches(const char *text, const char *const *patterns)
{
	for (; text && *patterns; patterns++)
		if (fnmatch(*patterns, text, 0) == 0)
			return true;
	return false;
}
#define GT_MATCHES(text, ...) gt_glob_matches((text), (const char *const[]){ __VA_ARGS__, NULL })

#endif
