/* For builds with the GIL. */
#include "inspector/decode/python/layouts.h"

#include <stddef.h>

static const struct gt_python_layout layouts[] = {
#if UINTPTR_MAX > UINT32_MAX
#include "inspector/decode/python/layouts_64.inc"
#else
#include "inspector/decode/python/layouts_32.inc"
#endif
};

const struct gt_python_layout *gt_python_layout(int minor)
{
	for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
		if (layouts[i].minor == minor)
			return &layouts[i];
	return NULL;
}
