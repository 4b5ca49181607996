/* A runtime that hosts plugins: finding its files, without running it. */
#ifndef GT_HOST_H
#define GT_HOST_H
#include "common/host/framework.h"
#include "common/root/root.h"

struct gt_host_library {
	char *path;
	bool is_global; /**< Later libraries see its symbols without linking it. */
};

struct gt_host {
	char *given;		      /**< As the user named it. */
	struct gt_root *root;	      /**< Where it runs. Borrowed. */
	struct gt_root *package_root; /**< Holds `package` and `libraries`: `root`, or a wheel. */
	char **environment;	      /**< All that it starts with. */
	char *program;		      /**< NULL for a wheel or a bare library. */
	bool is_python;
	const struct gt_framework *framework; /**< NULL for any other program. */
	char *version;			      /**< Of the framework; NULL if not known. */
	char *package;			      /**< The directory of its libraries, or NULL. */
	GPtrArray *libraries;		      /**< Loaded in this order once the program runs. */
};

/**
 * @p runtime is a Python, a prefix, a package directory, a wheel on this machine, a library or a
 * program; NULL for the python3 on PATH. @p settings are NAME=VALUE, and may be NULL.
 * Of several frameworks in one environment, @p wanted is taken; with NULL, the first.
 */
struct gt_host *gt_host_find(struct gt_root *root, const char *runtime, char **settings,
			     const struct gt_framework *wanted, GError **error);
void gt_host_free(struct gt_host *host);
typedef struct gt_host gt_host;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_host, gt_host_free)

/** "TensorFlow 2.19.1", or the program's name. The caller frees it. */
char *gt_host_name(const struct gt_host *host);

#endif
