/* Version ranges as pip and conda write them, and the markers that make a requirement apply. */
#ifndef GT_INSTALLED_VERSIONS_H
#define GT_INSTALLED_VERSIONS_H
#include "common/base/base.h"

/** Whether @p version is in @p range, such as ">=2.11,<2.12". Suffixes like "rc1" are ignored. */
bool gt_version_is_in(const char *version, const char *range);

/** What a marker may ask about. The system is always Linux, and the interpreter CPython. */
struct gt_marker_facts {
	const char *python_version, *machine;
	GPtrArray *extras; /**< Those that some package asks for. */
};

/** A marker that cannot be read does not hold. */
bool gt_marker_holds(const char *marker, const struct gt_marker_facts *facts);

/** The name in lower case, with one hyphen for each run of "-", "_" and ".". */
char *gt_package_name_normal(const char *name, size_t length);

#endif
