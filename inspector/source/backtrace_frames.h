/* What can be told from the names in a backtrace, with no registers or memory to go by. */
#ifndef GT_BACKTRACE_FRAMES_H
#define GT_BACKTRACE_FRAMES_H
#include "inspector/model/snapshot.h"

/** The function in what follows a frame's number, as gt_demangle_short() has it. NULL for "??". */
char *gt_backtrace_function(const char *text);

/** Fill in the wait, the role and the entry of each thread. */
void gt_backtrace_interpret(struct gt_process *process);

#endif
