/* Types of objects, from the Itanium C++ ABI's run-time type information. Needs no symbols. */
#ifndef GT_RTTI_H
#define GT_RTTI_H
#include "common/freestanding/layout/peek.h"

enum {
	GT_TYPE_NAME_SIZE = 256
};

/** Called with a mangled class name such as "N10tensorflow8OpKernelE". Return true to stop. */
typedef bool (*gt_class_visitor)(const char *name, void *data);

/**
 * Visit the class that @p vptr belongs to, then each base that starts at the same address.
 * Visits nothing if @p vptr is not the primary vtable pointer of a class.
 */
bool gt_rtti_visit(const struct gt_peek *peek, uint64_t vptr, gt_class_visitor visit, void *data);

bool gt_rtti_is_a(const struct gt_peek *peek, uint64_t object, const char *name);

#endif
