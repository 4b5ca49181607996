/* The results of checking an image for a board: one defect for each cause, however many files. */
#ifndef GT_BOARD_REPORT_H
#define GT_BOARD_REPORT_H
#include "common/base/finding.h"
#include "common/rootfs/rootfs.h"
#include "symbolcheck/board/profile.h"

/** In the order of the report, which puts root causes first. */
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
	char *subject; /**< Together with the finding's id, this identifies the cause. */
	struct gt_finding *finding; /**< The most severe finding for this cause. */
	GPtrArray *files;
	bool is_known; /**< The baseline has it, for all these files. */
};

struct gt_board_report {
	const struct gt_board *board;
	struct gt_rootfs *root;
	int page_size; /**< The board's, unless the image has a kernel with another. */
	char *kernel;  /**< What says so in that case; else NULL. */
	GPtrArray *defects, *gaps;
	GPtrArray *unchecked;	  /**< Files with code that the board lacks, and no check of the
				     processor. */
	GPtrArray *extensions;	  /**< The paths of the Python extensions that were checked. */
	char *covered[GT_CHECKS]; /**< What each check looked at; NULL if it did not run. */
	GHashTable *by_key;
};

struct gt_board_report *gt_board_report_new(const struct gt_board *board, struct gt_rootfs *root);
void gt_board_report_free(struct gt_board_report *report);
typedef struct gt_board_report gt_board_report;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_board_report, gt_board_report_free)

/** Such as "the 16 KiB pages of rpi5". The caller frees it. */
char *gt_board_report_pages(const struct gt_board_report *report);

/** Takes ownership of @p finding, which may be NULL. Each cause keeps its most severe finding. */
void gt_board_report_add(struct gt_board_report *report, enum gt_check check, const char *subject,
			 const char *path, struct gt_finding *finding);

/** Move all of @p findings into the report. The subject of each is its op, or else @p path. */
void gt_board_report_add_all(struct gt_board_report *report, enum gt_check check, const char *path,
			     GPtrArray *findings);

void gt_board_report_set_coverage(struct gt_board_report *report, enum gt_check check,
				  const char *format, ...) G_GNUC_PRINTF(3, 4);

/** Sort the defects, and list the files of each in its evidence. */
void gt_board_report_conclude(struct gt_board_report *report);

/** The findings of @p check that the baseline does not have. GT_CHECKS stands for all checks. */
GPtrArray *gt_board_report_findings(const struct gt_board_report *report, enum gt_check check);

/** Returns "pass", "warn" or "fail"; NULL if @p check did not run. */
const char *gt_board_report_result(const struct gt_board_report *report, enum gt_check check);

#endif
