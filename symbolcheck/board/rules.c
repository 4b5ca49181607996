#include "symbolcheck/board/rules.h"

void gt_check_code(struct gt_preflight *preflight, const struct gt_loaded *file)
{
	if (file->object->machine.processor == EM_ARM)
		gt_check_arm_attributes(preflight, file);
	if (file->object->machine.processor == EM_AARCH64)
		gt_check_atomics(preflight, file);
	gt_check_pages(preflight, file);
}
