/* What is known of each framework's files and habits. */
#ifndef GT_FRAMEWORK_H
#define GT_FRAMEWORK_H
#include <stdbool.h>

/** Lists end with NULL, and hold globs unless said otherwise. */
struct gt_framework {
	const char *name;
	const char *module;	      /**< What Python imports. */
	const char *packages[3];      /**< Directories in site-packages; not globs. */
	const char *distributions[5]; /**< Names of its wheels. */
	const char *global_library;   /**< In the package, loaded RTLD_GLOBAL first. May be NULL. */
	const char *extension;	      /**< In the package: the module that brings in the rest. */
	const char *global_marker;    /**< If this file exists, that is RTLD_GLOBAL too. */
	const char *bundles[4];	      /**< In site-packages: libraries of what it imports. */
	const char *libraries[4];     /**< The names of its libraries, the one to link first. */
	const char *symbols[8];	      /**< Mangled names that are its own. */
	const char *singleton;	      /**< A symbol that one process must hold only once. */
	const char *rebuild;	      /**< How to build a plugin with its own flags. */
};

extern const struct gt_framework gt_tensorflow, gt_pytorch, gt_onnxruntime;
extern const struct gt_framework *const gt_frameworks[];

/** The framework that owns a library of this file name, or a symbol; NULL if none does. */
const struct gt_framework *gt_framework_of_library(const char *name);
const struct gt_framework *gt_framework_of_symbol(const char *mangled);

#endif
