#include "inspector/frameworks/framework.h"

#define GT_FRAMEWORK(name) extern const struct gt_framework gt_framework_##name;
#include "inspector/frameworks/all.inc"
#undef GT_FRAMEWORK

#define GT_FRAMEWORK(name) &gt_framework_##name,
const struct gt_framework *const gt_frameworks[] = {
#include "inspector/frameworks/all.inc"
	NULL
};
