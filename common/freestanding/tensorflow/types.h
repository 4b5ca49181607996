#ifndef GT_TF_TYPES_H
#define GT_TF_TYPES_H
#include <stddef.h>
#include <stdint.h>

/** Write a DataType as TensorFlow does: "float", "int32_ref", or "type 57" if it is a new one. */
void gt_tf_type_name(int32_t type, char *text, size_t size);

#endif
