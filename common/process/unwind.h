/* Unwinding a copied stack: with libunwind where it can, and with our own code elsewhere. */
#ifndef GT_UNWIND_H
#define GT_UNWIND_H
#include "common/process/sample.h"

enum gt_unwind_end {
	GT_UNWIND_COMPLETE,
	GT_UNWIND_CUT,		   /**< No rules for the code, or the stack is corrupt. */
	GT_UNWIND_NEEDS_REGISTERS, /**< On ARM only: the sample lacks a register. */
};

struct gt_unwinder *gt_unwinder_new(struct gt_target *target);
void gt_unwinder_free(struct gt_unwinder *unwinder);

/** Fill the sample's frames from its registers and stack. */
enum gt_unwind_end gt_unwind(struct gt_unwinder *unwinder, struct gt_sample *sample);

#endif
