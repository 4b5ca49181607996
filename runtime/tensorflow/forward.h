/* Generic wrappers, one per binding, that capture the arguments and pass them to calls.c. */
#ifndef GT_TFPROBE_FORWARD_H
#define GT_TFPROBE_FORWARD_H
#include "runtime/tensorflow/hooks.h"

/** The generic wrapper for the binding at @p index. */
gt_tfprobe_function gt_tfprobe_forwarder(unsigned index);

#endif
