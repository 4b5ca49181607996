/* What can be told from the names in a backtrace, with no registers or memory to go by. */
#ifndef GT_BACKTRACE_FRAMES_H
#define GT_BACKTRACE_FRAMES_H
#include "inspector/model/snapshot.h"

/** The function in what follows a frame's number, as gt_demangle_short() has it. NULL for "??". */
char *gt_frames_function(const char *text);

/** Fill in the wait, the role and the entry of @p thread. */
void gt_frames_interpret(const struct gt_stack *stack, struct gt_thread *thread);

#endif
