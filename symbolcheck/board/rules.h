/* The checks that look at one ELF file alone. Each adds what it finds to the report. */
#ifndef GT_BOARD_RULES_H
#define GT_BOARD_RULES_H
#include "common/freestanding/glob.h"
#include "symbolcheck/board/report.h"
#include "symbolcheck/loader/process.h"

/** Whether it lies where the distribution's libraries do, and is made to be linked. */
static inline bool gt_loaded_dso_is_system_library(const struct gt_loaded_dso *file)
{
	return file->object->soname && GT_MATCHES(file->place.path, "/lib*", "/usr/lib*") &&
	       !GT_MATCHES(file->place.path, "*-packages/*");
}

/** Run those of the next four checks that apply to the file's processor. */
void gt_board_check_code(struct gt_board_report *report, const struct gt_loaded_dso *file);
void gt_board_check_arm_attributes(struct gt_board_report *report,
				   const struct gt_loaded_dso *file);
void gt_board_check_extensions(struct gt_board_report *report, const struct gt_loaded_dso *file);
void gt_board_check_allocator(struct gt_board_report *report, const struct gt_loaded_dso *file);
void gt_board_check_pages(struct gt_board_report *report, const struct gt_loaded_dso *file);

#define GT_JEMALLOC_COMPLAINT "<jemalloc>: Unsupported system page size"

/** The finding that the jemalloc in @p name is, or may be, built for smaller pages. */
struct gt_finding *gt_board_explain_allocator(const struct gt_board_report *report,
					      const char *name, enum gt_severity severity);

/** @p pythons holds the versions in the image, such as "311". */
void gt_board_check_python_tag(struct gt_board_report *report, const struct gt_loaded_dso *file,
			       GPtrArray *pythons);

#endif
