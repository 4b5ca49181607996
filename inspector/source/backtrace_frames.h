/* What can be told from the names in a backtrace, with no registers or memory to go by. */
#ifndef GT_BACKTRACE_FRAMES_H
#define GT_BACKTRACE_FRAMES_H
#include "inspector/model/snapshot.h"

/** Parse the text after a frame's number into a gt_demangle_short() name. NULL for "??". */
char *gt_backtrace_function(const char *text);

/** Fill in the wait, the role and the entry of each thread. */
void gt_backtrace_interpret(struct gt_process *process);

#endif
