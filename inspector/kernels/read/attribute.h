/* Attribute values as text, which is how kernels are matched and how a registry is saved. */
#ifndef GT_KERNELS_ATTRIBUTE_H
#define GT_KERNELS_ATTRIBUTE_H
#include "common/base/base.h"
#include "inspector/kernels/read/tensorflow.pb-c.h"

/** From "DT_FLOAT" or "DT_FLOAT_REF". */
bool gt_data_type_parse(const char *name, int64_t *ret);

/** "float", "SAME", "true", "[int32|int64]". A tensor is its shape, "(3, 3)". Takes NULL. */
char *gt_attribute_text(const Tf__AttrValue *value);

/** The elements of a list, as "int32|int64". NULL if @p value is no list. */
char *gt_attribute_choices(const Tf__AttrValue *value);

/** NULL if there is none. */
const Tf__AttrValue *gt_attribute_find(Tf__Attr *const *attributes, size_t count, const char *name);

#endif
