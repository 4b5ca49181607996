/* The few kinds of Python object that stacks and thread names are made of. */
#ifndef GT_PYTHON_OBJECTS_H
#define GT_PYTHON_OBJECTS_H
#include "common/layout/peek.h"
#include "inspector/decode/python/layouts.h"

struct gt_python_heap {
	const struct gt_peek *peek;
	const struct gt_python_layout *layout;
};

/** A str as UTF-8, or NULL. The caller frees it. */
char *gt_python_text(const struct gt_python_heap *heap, uint64_t object);

/** An instance's own attribute, or 0. */
uint64_t gt_python_attribute(const struct gt_python_heap *heap, uint64_t object, const char *name);

bool gt_python_is_true(const struct gt_python_heap *heap, uint64_t boolean);

/** The source line of the instruction @p offset bytes into @p code, or GT_ABSENT. */
int64_t gt_python_line(const struct gt_python_heap *heap, uint64_t code, int64_t offset);

#endif
