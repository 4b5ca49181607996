/* One step up a copied stack of our own processor, taken by libunwind. */
#ifndef GT_PROCESS_NATIVE_UNWIND_H
#define GT_PROCESS_NATIVE_UNWIND_H
#include "common/process/cursor.h"

/** Serves one target, whose rules it caches. NULL for a @p processor that is not ours. */
struct gt_native_unwinder *gt_native_unwinder_new(const struct gt_processor *processor);
void gt_native_unwinder_free(struct gt_native_unwinder *unwinder);

/** Step out of the code at @p pc. @p cursor changes only if the result is GT_CURSOR_MOVED. */
enum gt_cursor_result gt_native_unwinder_step(struct gt_native_unwinder *unwinder,
					      struct gt_cursor *cursor, uint64_t pc);

#endif
