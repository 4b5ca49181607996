/* An installed runtime that loads plugins: finding its files, without running it. */
#ifndef GT_INSTALLED_INSTALLATION_H
#define GT_INSTALLED_INSTALLATION_H
#include "common/installed/framework_files.h"
#include "common/rootfs/rootfs.h"

struct gt_installation_library {
	char *path;
	bool is_global; /**< Later libraries see its symbols without linking it. */
};

struct gt_installation {
	char *given;			/**< As the user named it. */
	struct gt_rootfs *root;		/**< Where it runs. Borrowed. */
	struct gt_rootfs *package_root; /**< Holds `package` and `libraries`: `root`, or a wheel. */
	char **environment;		/**< Its whole environment. */
	char *program;			/**< NULL for a wheel or a bare library. */
	bool is_python;
	const struct gt_framework_files *framework; /**< NULL for any other program. */
	char *version;				    /**< Of the framework; NULL if not known. */
	char *package;				    /**< The directory of its libraries, or NULL. */
	GPtrArray *libraries; /**< Loaded in this order once the program runs. */
};

/**
 * @p runtime is a Python, a prefix, a package directory, a wheel on this machine, a library or a
 * program; NULL for the python3 on PATH. @p settings are NAME=VALUE, and may be NULL.
 * Of several frameworks in one environment, @p wanted is taken; with NULL, the first.
 */
struct gt_installation *gt_installation_find(struct gt_rootfs *root, const char *runtime,
					     char **settings,
					     const struct gt_framework_files *wanted,
					     GError **error);
void gt_installation_free(struct gt_installation *installation);
typedef struct gt_installation gt_installation;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_installation, gt_installation_free)

/** "TensorFlow 2.19.1", or the program's name. The caller frees it. */
char *gt_installation_name(const struct gt_installation *installation);

#endif
