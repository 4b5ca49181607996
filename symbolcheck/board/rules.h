/* The checks of one ELF file that need no other. Each adds what it finds to the preflight. */
#ifndef GT_BOARD_RULES_H
#define GT_BOARD_RULES_H
#include "common/freestanding/glob.h"
#include "symbolcheck/board/preflight.h"
#include "symbolcheck/loader/process.h"

/** Whether it lies where the distribution's libraries do, and is made to be linked. */
static inline bool gt_is_system_library(const struct gt_loaded *file)
{
	return file->object->soname && GT_MATCHES(file->place.path, "/lib*", "/usr/lib*") &&
	       !GT_MATCHES(file->place.path, "*-packages/*");
}

/** The next three, as they suit its processor. */
void gt_check_code(struct gt_preflight *preflight, const struct gt_loaded *file);
void gt_check_arm_attributes(struct gt_preflight *preflight, const struct gt_loaded *file);
void gt_check_atomics(struct gt_preflight *preflight, const struct gt_loaded *file);
void gt_check_pages(struct gt_preflight *preflight, const struct gt_loaded *file);

/** @p pythons holds the versions in the image, such as "311". */
void gt_check_python_tag(struct gt_preflight *preflight, const struct gt_loaded *file,
			 GPtrArray *pythons);

#endif
