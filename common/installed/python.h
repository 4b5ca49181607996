/* Where a Python looks for packages, worked out from its files. */
#ifndef GT_INSTALLED_PYTHON_H
#define GT_INSTALLED_PYTHON_H
#include "common/rootfs/rootfs.h"

/** The directories on the sys.path of @p python that may hold packages, in order. */
GPtrArray *gt_python_env_sites(const struct gt_rootfs *root, const char *python,
			       char **environment);

/** The version of @p python, such as "3.11"; or NULL. */
char *gt_python_env_version(const struct gt_rootfs *root, const char *python);

/** The directory of its standard library, or NULL. */
char *gt_python_env_standard_library(const struct gt_rootfs *root, const char *python);

/** The interpreter of the environment at @p prefix, or of the one that holds @p site; or NULL. */
char *gt_python_env_in_prefix(const struct gt_rootfs *root, const char *prefix);
char *gt_python_env_of_site(const struct gt_rootfs *root, const char *site);

/** The interpreter that would import the file at @p path; NULL if it lies in no Python's tree. */
char *gt_python_env_of_file(const struct gt_rootfs *root, const char *path);

/** Run a wrapper script on this machine, to learn which interpreter it starts. */
char *gt_python_env_behind_script(const char *script, char **environment, GError **error);

/** The metadata directory in @p site of a distribution whose name matches a glob; or NULL. */
char *gt_python_env_distribution(const struct gt_rootfs *root, const char *site,
				 const char *const *names);

#endif
