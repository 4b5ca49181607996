/* What is known of a framework's files. The probe, the inspector and opcheck share it. */
#ifndef GT_FRAMEWORK_FILES_H
#define GT_FRAMEWORK_FILES_H
#include "common/freestanding/glob.h"

/** Lists end with NULL, and hold globs unless said otherwise. */
struct gt_framework_files {
	const char *name;
	const char *module;	      /**< What Python imports. */
	const char *packages[3];      /**< Directories in site-packages; not globs. */
	const char *distributions[5]; /**< Names of its wheels. */
	const char *global_library;   /**< In the package, loaded RTLD_GLOBAL first. May be NULL. */
	const char *extension;	      /**< In the package: the module that brings in the rest. */
	const char *global_marker;    /**< If this file exists, that is RTLD_GLOBAL too. */
	const char *bundles[4];	      /**< In site-packages: libraries of what it imports. */
	const char *libraries[6];     /**< The names of its libraries, the one to link first. */
	const char *symbols[8];	      /**< Mangled names that are its own. */
	const char *singleton;	      /**< A symbol that one process must hold only once. */
	const char *rebuild;	      /**< How to build a plugin with its own flags. */
};

extern const struct gt_framework_files gt_tensorflow_files, gt_pytorch_files, gt_onnxruntime_files;

/** Whether the file at @p path, which may be a bare name, is one of the framework's libraries. */
static inline bool gt_framework_files_include(const struct gt_framework_files *files,
					      const char *path)
{
	const char *slash = strrchr(path, '/');
	return gt_glob_matches(slash ? slash + 1 : path, files->libraries);
}

#endif
