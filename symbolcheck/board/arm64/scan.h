/* One pass over all the code of an arm64 file, for the instructions that a board lacks. */
#ifndef GT_BOARD_ARM64_SCAN_H
#define GT_BOARD_ARM64_SCAN_H
#include "symbolcheck/board/arm64/links.h"
#include "symbolcheck/board/features.h"
#include "symbolcheck/board/profile.h"

struct gt_a64_scan {
	struct gt_a64_code code;
	uint64_t lacking; /**< As the board's `lacking_a64`. */
	/** The addresses of the words that look like such instructions, in order. Some are data. */
	GArray *sites;
	bool reads_features; /**< Some code asks the kernel or the processor what it can do. */
};

/** @p scan must be all zeros. Returns false if the file has no code. */
bool gt_a64_scan_run(struct gt_a64_scan *scan, struct gt_dso *object, const struct gt_board *board);
void gt_a64_scan_clear(struct gt_a64_scan *scan);
typedef struct gt_a64_scan gt_a64_scan;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_a64_scan, gt_a64_scan_clear)

/** The first site from @p address on, or UINT64_MAX. */
uint64_t gt_a64_scan_next(const struct gt_a64_scan *scan, uint64_t address);

#endif
