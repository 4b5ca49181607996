/* The page size belongs to the kernel, so an image that brings its own overrides the profile. */
#ifndef GT_BOARD_KERNEL_H
#define GT_BOARD_KERNEL_H
#include "symbolcheck/board/report.h"

/** Set the report's `page_size` and `kernel`, if the kernel that will boot is not the profile's. */
void gt_board_read_kernel(struct gt_board_report *report);

#endif
