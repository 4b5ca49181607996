/* Attribute values as text, which is how kernels are matched and how a registry is saved. */
#ifndef GT_KERNELS_ATTRIBUTE_H
#define GT_KERNELS_ATTRIBUTE_H
#include "common/base/base.h"
#include "inspector/kernels/tensorflow/read/tensorflow.pb-c.h"

/** Parse a type name such as "DT_FLOAT" or "DT_FLOAT_REF" into its number. */
bool gt_tfproto_type_parse(const char *name, int64_t *ret);

/**
 * Format a value as "float", "SAME", "true" or "[int32|int64]". A tensor is written as its shape,
 * "(3, 3)". @p value may be NULL.
 */
char *gt_tfproto_attribute_text(const Tf__AttrValue *value);

/** The elements of a list, as "int32|int64". NULL if @p value is no list. */
char *gt_tfproto_attribute_choices(const Tf__AttrValue *value);

/** The value of the attribute @p name, or NULL. */
const Tf__AttrValue *gt_tfproto_attribute_find(Tf__Attr *const *attributes, size_t count,
					       const char *name);

#endif
