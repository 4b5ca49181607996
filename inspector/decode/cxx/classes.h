/* The class of the C++ object at an address, from its RTTI. Each vtable is read only once. */
#ifndef GT_CXX_CLASSES_H
#define GT_CXX_CLASSES_H
#include "common/process/target.h"

/** A decoder numbers the kinds of object that it knows from GT_CLASS_FIRST_KNOWN on. */
enum {
	GT_CLASS_NONE,
	GT_CLASS_OTHER,
	GT_CLASS_FIRST_KNOWN,
};

/** A class is of the kind of the first row that it, or else its nearest base, matches. */
struct gt_class_row {
	const char *pattern; /**< A glob for the mangled name. A table ends with NULL. */
	int kind;
	/** Computes the class's `detail` from its mangled name. May be NULL. */
	uint64_t (*detail)(const char *name);
};

struct gt_class {
	uint64_t vptr;
	int kind;
	char *name; /**< Mangled. NULL if the kind is GT_CLASS_NONE. */
	uint64_t detail;
};

struct gt_classes *gt_classes_new(struct gt_target *target, const struct gt_class_row *rows);
void gt_classes_free(struct gt_classes *classes);
typedef struct gt_classes gt_classes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_classes, gt_classes_free)

/* These never return NULL. The result belongs to @p classes. */
const struct gt_class *gt_class_of_vptr(struct gt_classes *classes, uint64_t vptr);
const struct gt_class *gt_class_of(struct gt_classes *classes, uint64_t object);

/** The demangled name of the class of @p object, or NULL. The caller frees it. */
char *gt_class_name_of(struct gt_classes *classes, uint64_t object);

/** Where the first pointer to an object of @p kind lies in @p bytes from @p object on, or 0. */
uint64_t gt_class_find_member(struct gt_classes *classes, uint64_t object, uint64_t bytes,
			      int kind);

#endif
