/* Whether a function has any way through it that avoids the instructions that a board lacks. */
#ifndef GT_BOARD_ARM64_PATHS_H
#define GT_BOARD_ARM64_PATHS_H
#include "symbolcheck/board/arm64/scan.h"

struct gt_a64_paths;

/** @p scan must outlive the result. */
struct gt_a64_paths *gt_a64_paths_new(const struct gt_a64_scan *scan);
void gt_a64_paths_free(struct gt_a64_paths *paths);
typedef struct gt_a64_paths gt_a64_paths;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_a64_paths, gt_a64_paths_free)

/**
 * A site that stops @p function, if every way through it and its callees meets one; else 0. What
 * cannot be followed, such as a call through a pointer, is taken to be safe.
 */
uint64_t gt_a64_paths_fatal_site(struct gt_a64_paths *paths, uint64_t function);

#endif
