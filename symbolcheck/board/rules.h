/* The checks of one ELF file that need no other. Each adds what it finds to the preflight. */
#ifndef GT_BOARD_RULES_H
#define GT_BOARD_RULES_H
#include "symbolcheck/board/preflight.h"
#include "symbolcheck/loader/process.h"

void gt_check_arm_attributes(struct gt_preflight *preflight, const struct gt_loaded *file);
void gt_check_atomics(struct gt_preflight *preflight, const struct gt_loaded *file);
void gt_check_pages(struct gt_preflight *preflight, const struct gt_loaded *file);

/** @p pythons holds the versions in the image, such as "311". */
void gt_check_python_tag(struct gt_preflight *preflight, const struct gt_loaded *file,
			 GPtrArray *pythons);

#endif
