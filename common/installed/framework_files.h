/* The frameworks that host plugins, and which of them a library or symbol belongs to. */
#ifndef GT_INSTALLED_FRAMEWORK_FILES_H
#define GT_INSTALLED_FRAMEWORK_FILES_H
#include "common/freestanding/framework_files.h"

extern const struct gt_framework_files *const gt_all_framework_files[];

/** The framework that owns a library of this file name, or a symbol; NULL if none does. */
const struct gt_framework_files *gt_framework_files_of_library(const char *name);
const struct gt_framework_files *gt_framework_files_of_symbol(const char *mangled);

/** The framework whose directory in site-packages is called @p name, or NULL. */
const struct gt_framework_files *gt_framework_files_of_package(const char *name);

#endif
