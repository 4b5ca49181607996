/* The results of checking an image for a board: one defect for each cause, however many files. */
#ifndef GT_BOARD_REPORT_H
#define GT_BOARD_REPORT_H
#include "common/base/finding.h"
#include "common/rootfs/rootfs.h"
#include "symbolcheck/board/profile.h"

/** Root causes first. */
enum gt_check {
	GT_CHECK_PROCESSOR,
	GT_CHECK_PAGES,
	GT_CHECK_LIBRARIES,
	GT_CHECK_VERSIONS,
	GT_CHECK_SYMBOLS,
	GT_CHECK_TLS,
	GT_CHECK_PYTHON,
	GT_CHECK_RUNTIME,
	GT_CHECK_PLUGINS,
	GT_CHECK_MODELS,
	GT_CHECK_RUN,
	GT_CHECK_ALIGNMENT,
	GT_CHECK_ATTACH,
	GT_CHECKS,
};

extern const char *const gt_check_names[GT_CHECKS];

struct gt_defect {
	enum gt_check check;
	char *subject; /**< With the finding's id, what tells this cause from others. */
	struct gt_finding *finding; /**< In the words for its first file. */
	GPtrArray *files;
	bool is_known; /**< The baseline has it, for all these files. */
};

struct gt_board_report {
	const struct gt_board *board;
	struct gt_rootfs *root;
	GPtrArray *defects, *gaps;
	char *covered[GT_CHECKS]; /**< What each check looked at; NULL if it did not run. */
	GHashTable *by_key;
};

struct gt_board_report *gt_board_report_new(const struct gt_board *board, struct gt_rootfs *root);
void gt_board_report_free(struct gt_board_report *report);
typedef struct gt_board_report gt_board_report;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_board_report, gt_board_report_free)

/** Takes ownership of @p finding, and drops it if the cause has one as severe. Takes NULL. */
void gt_board_report_add(struct gt_board_report *report, enum gt_check check, const char *subject,
			 const char *path, struct gt_finding *finding);

/** Take all of @p findings, leaving it empty. Each is about its op, or else about @p path. */
void gt_board_report_add_all(struct gt_board_report *report, enum gt_check check, const char *path,
			     GPtrArray *findings);

void gt_board_report_set_coverage(struct gt_board_report *report, enum gt_check check,
				  const char *format, ...) G_GNUC_PRINTF(3, 4);

/** Put the defects in order, and have each name its other files. */
void gt_board_report_conclude(struct gt_board_report *report);

/** The findings that the baseline does not have: of @p check, or with GT_CHECKS of all. */
GPtrArray *gt_board_report_findings(const struct gt_board_report *report, enum gt_check check);

/** "pass", "warn" or "fail"; NULL if it did not run. */
const char *gt_board_report_result(const struct gt_board_report *report, enum gt_check check);

#endif
