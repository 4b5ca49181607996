/* The second half of a load: symbol versions, symbols and static TLS. */
#ifndef GT_BIND_H
#define GT_BIND_H
#include "symbolcheck/loader/process.h"

/**
 * Fill in the missing versions and symbols of the objects that @p load adds, or only of its top
 * one. As in the loader, each stage is reached only if the one before it succeeds.
 */
void gt_load_bind(struct gt_load *load, bool only_top);

/** Fill in only the missing versions, even if libraries are missing. */
void gt_load_check_versions(struct gt_load *load, bool only_top);

bool gt_load_succeeds(const struct gt_load *load);

/** The first object in the scope that satisfies a reference, or NULL. */
struct gt_loaded_dso *gt_load_provider(const struct gt_load *load, const char *name);

/** The first name that @p loaded imports which matches @p glob, or NULL. */
const char *gt_loaded_dso_import(const struct gt_loaded_dso *loaded, const char *glob);

/** The objects that need glibc's spare static TLS, because they are loaded after the start. */
GPtrArray *gt_load_static_tls(struct gt_load *load);

/** The objects that @p load adds, each after those that it needs, as the loader relocates them. */
GPtrArray *gt_load_relocation_order(const struct gt_load *load);

#endif
