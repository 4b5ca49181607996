/* Notes on a pasted backtrace, which shows the kind of each wait but not its cause or length. */
#ifndef GT_EXPLAIN_BACKTRACE_NOTES_H
#define GT_EXPLAIN_BACKTRACE_NOTES_H
#include "inspector/model/snapshot.h"

/** Append a note for each kind of wait in @p process, the most important first. */
void gt_backtrace_notes_add(const struct gt_process *process, GPtrArray *findings);

#endif
