/* The packages of a Python environment, by pip's and conda's records: versions, files and needs. */
#ifndef GT_INSTALLED_PACKAGES_H
#define GT_INSTALLED_PACKAGES_H
#include "common/elf/machine.h"
#include "common/installed/installation.h"
#include "common/installed/package_tree.h"

struct gt_package {
	char *name; /**< Normalized, unless it is conda's. */
	char *version;
	char *record;	      /**< Its .dist-info directory, or its file in conda-meta. */
	char *files;	      /**< Private: the text that lists its files, once it is read. */
	bool is_conda_record; /**< A Python package from conda has a record of each kind. */
};

struct gt_requirement {
	const struct gt_package *by;
	char *name;
	char *range; /**< Empty for any version. */
	char *extras, *marker;
	bool applies; /**< False if it is for another system, or for an extra that nobody asks for.
		       */
};

/** Everything but `sites` is read on first use, and then kept. */
struct gt_packages {
	const struct gt_rootfs *root;
	char *python;	      /**< NULL if it is not known. */
	char *python_version; /**< "3.11", or NULL. */
	const char *machine;  /**< As `uname -m` gives it; may be NULL. */
	char *conda_prefix;   /**< NULL outside conda. */
	GPtrArray *sites;
	GPtrArray *all, *requirements; /**< Private. */
	GHashTable *trees;	       /**< Private. */
};

/** The packages of @p python, and before them those in @p site. Either may be NULL. */
struct gt_packages *gt_packages_new(const struct gt_rootfs *root, const char *python,
				    const char *site, char **environment, const char *machine);
struct gt_packages *gt_packages_of(const struct gt_installation *installation,
				   const struct gt_machine *machine);
void gt_packages_free(struct gt_packages *packages);

/** The Python package of this normalized @p name, or NULL. */
const struct gt_package *gt_packages_find(struct gt_packages *packages, const char *name);

/** The package that would meet @p requirement if its version were right, or NULL. */
const struct gt_package *gt_packages_target(struct gt_packages *packages,
					    const struct gt_requirement *requirement);

/** The packages that installed the file at @p path. There are several if one overwrote another's.
 */
GPtrArray *gt_packages_owners(struct gt_packages *packages, const char *path);
const struct gt_package *gt_packages_owner(struct gt_packages *packages, const char *path);

/** Whether @p package installed a file whose path in its site begins with @p start. */
bool gt_packages_record_has(struct gt_packages *packages, const struct gt_package *package,
			    const char *start);

/** conda's record of @p package, which may be that record; NULL if conda did not install it. */
const struct gt_package *gt_packages_in_conda(struct gt_packages *packages,
					      const struct gt_package *package);
bool gt_packages_is_from_uv(const struct gt_packages *packages, const struct gt_package *package);

/** The gt_requirement of all packages. */
const GPtrArray *gt_packages_requirements(struct gt_packages *packages);
bool gt_packages_meet(struct gt_packages *packages, const struct gt_requirement *requirement);

/** The tree at @p path in @p root, which may be a wheel. It belongs to @p packages. */
struct gt_package_tree *gt_packages_tree(struct gt_packages *packages, const struct gt_rootfs *root,
					 const char *path);

/** The trees of all directories in the sites. The caller frees the array only. */
GPtrArray *gt_packages_all_trees(struct gt_packages *packages);

/** The paths of the libraries called @p name in any package, or in the environment's lib. */
GPtrArray *gt_packages_find_library(struct gt_packages *packages, const char *name);

#endif
