/* The list of TensorFlow's libraries that this process has loaded. */
#ifndef GT_TFPROBE_LOADED_H
#define GT_TFPROBE_LOADED_H
#include "runtime/tensorflow/library.h"

/** Append the libraries loaded since the last call. Returns the index of the first of them. */
unsigned gt_tfprobe_loaded_update(void);

/** Open each library from index @p first on, and call @p action on it. */
void gt_tfprobe_loaded_each(unsigned first, void (*action)(const struct gt_tfprobe_library *));

bool gt_tfprobe_is_tensorflow_code(uint64_t address);

#endif
