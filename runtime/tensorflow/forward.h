/* Generic wrappers, one per binding, that capture the arguments and pass them to calls.c. */
#ifndef GT_PROBE_FORWARD_H
#define GT_PROBE_FORWARD_H
#include "runtime/tensorflow/hooks.h"

/** The generic wrapper for the binding at @p index. */
gt_function gt_forwarder(unsigned index);

#endif
