/* Why a load stops before any symbol is looked up, and whether its static TLS fits. */
#ifndef GT_CAUSES_LIBRARIES_H
#define GT_CAUSES_LIBRARIES_H
#include "common/base/finding.h"
#include "symbolcheck/loader/process.h"

struct gt_finding *gt_loaded_dso_explain_foreign(const struct gt_loaded_dso *foreign,
						 const struct gt_machine *wanted);
struct gt_finding *gt_load_explain_missing_library(struct gt_load *load,
						   const struct gt_obstacle *missing);

/** The soname of an object of the process that differs from @p name only in its version; or NULL.
 */
const char *gt_load_other_soname(const struct gt_load *load, const char *name);

/** Of the versions that one object needs of one library, only the newest gets a finding. */
struct gt_finding *gt_load_explain_missing_version(const struct gt_load *load,
						   const struct gt_obstacle *missing);

/** Returns NULL if glibc's spare static TLS is enough for @p load. */
struct gt_finding *gt_load_explain_static_tls(struct gt_load *load);

/** NULL unless libraries that @p load adds need each other. */
struct gt_finding *gt_load_explain_cycle(const struct gt_load *load);

#endif
