#ifndef GT_PROBE_LOAD_H
#define GT_PROBE_LOAD_H
#include <stdbool.h>
#include <stdint.h>

bool gt_is_tensorflow_code(uint64_t address);

#endif
