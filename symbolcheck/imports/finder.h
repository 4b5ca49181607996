/* Where Python would find a module, worked out from directory listings. */
#ifndef GT_IMPORTS_FINDER_H
#define GT_IMPORTS_FINDER_H
#include "common/installed/packages.h"

struct gt_python_module {
	char *name;
	enum {
		GT_MODULE_ABSENT,
		GT_MODULE_SOURCE,
		GT_MODULE_EXTENSION,
		GT_MODULE_FOR_OTHER_PYTHON, /**< Only an extension with another tag is there. */
		GT_MODULE_NAMESPACE,
	} kind;
	char *path;		/**< Of its file; NULL if it has none. */
	GPtrArray *directories; /**< Where its submodules are. Empty unless it is a package. */
	const struct gt_python_module *parent;
	struct gt_package_tree *tree; /**< Of the outermost package around it, or its directory. */
	bool is_alone;		      /**< It is in no package, so `tree` is not its own. */
};

struct gt_finder;

struct gt_finder *gt_finder_new(struct gt_packages *packages);
void gt_finder_free(struct gt_finder *finder);

/** Never NULL. The result belongs to @p finder. */
const struct gt_python_module *gt_finder_find(struct gt_finder *finder, const char *name);

/** The sorted names of the outermost packages, or lone extensions, that have native code. */
GPtrArray *gt_finder_native_modules(struct gt_finder *finder);

/** The name of the module in the file @p path, which is under the directory @p top; or NULL. */
char *gt_module_name_under(const char *top, const char *path);

bool gt_module_name_is_valid(const char *name);

#endif
