/* Reports in the formats that CI systems show: JUnit XML and SARIF. */
#ifndef GT_REPORT_CI_H
#define GT_REPORT_CI_H
#include "common/base/error.h"
#include "ui/report/sarif.h"

struct gt_ci {
	char *junit, *sarif; /**< Where to write them, or NULL. */
	gboolean strict;
	GOptionEntry options[4]; /**< The options that set the members above. */
};

void gt_ci_init(struct gt_ci *ci);
void gt_ci_clear(struct gt_ci *ci);
typedef struct gt_ci gt_ci;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_ci, gt_ci_clear)

/** Check that the reports can be written. Call this before the work, which may take long. */
bool gt_ci_can_save(const struct gt_ci *ci, GError **error);

/** @p cases holds struct gt_case. Gaps become skipped tests in JUnit and notifications in SARIF. */
bool gt_ci_save(const struct gt_ci *ci, const char *program, const GArray *cases,
		const GPtrArray *gaps, GError **error);

#endif
