#include "symbolcheck/board/rules.h"

void gt_board_check_code(struct gt_board_report *report, const struct gt_loaded_dso *file)
{
	if (file->object->machine.processor == EM_ARM)
		gt_board_check_arm_attributes(report, file);
	if (file->object->machine.processor == EM_AARCH64)
		gt_board_check_extensions(report, file);
	gt_board_check_pages(report, file);
	gt_board_check_allocator(report, file);
}
