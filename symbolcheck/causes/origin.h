/* Where a library came from, and which packages ask for which version of it. */
#ifndef GT_CAUSES_ORIGIN_H
#define GT_CAUSES_ORIGIN_H
#include "common/base/finding.h"
#include "common/installed/packages.h"
#include "symbolcheck/loader/loaded.h"

/** Words that follow "from": "LD_LIBRARY_PATH", "the system", "nvidia-nccl-cu12 2.18.1". */
char *gt_origin_of(struct gt_packages *packages, const struct gt_loaded_dso *loaded);

/** Add the line "LABEL  PATH, from ORIGIN". */
void gt_origin_add_evidence(struct gt_finding *finding, struct gt_packages *packages,
			    const char *label, const struct gt_loaded_dso *loaded);

/** Add a line for each package that asks for some versions of the package @p name. */
void gt_origin_add_requirements(struct gt_finding *finding, struct gt_packages *packages,
				const char *name);

/** What @p by, which may be NULL, asks of @p target; or NULL. */
const struct gt_requirement *gt_origin_requirement(struct gt_packages *packages,
						   const struct gt_package *by,
						   const struct gt_package *target);

/**
 * The command that meets the unmet requirements between @p parties, of which any may be NULL, and
 * those for the wheel that would hold @p library. Earlier parties have the say. NULL if all are
 * met.
 */
char *gt_origin_meet_requirements(struct gt_packages *packages,
				  const struct gt_package *const *parties, size_t count,
				  const char *library);

/** The command that gives @p asker and the @p framework that it is built on versions that fit. */
char *gt_origin_match_framework(struct gt_packages *packages, const struct gt_package *asker,
				const struct gt_package *framework);

/** Advice to install @p package again. It may be NULL. */
char *gt_origin_advise_again(struct gt_packages *packages, const struct gt_package *package);

/** If a package installed the file at @p path, advise that in @p finding, which is returned. */
struct gt_finding *gt_origin_advise_replacing(struct gt_packages *packages, const char *path,
					      struct gt_finding *finding);

#endif
