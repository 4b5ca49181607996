#include "inspector/decode/python/threads.h"

#include "inspector/model/python_waits.h"

const struct gt_raw_frame *gt_python_find_frame(const struct gt_python_thread *thread,
						const char *file, const char *function)
{
	int64_t index = gt_thread_find_frame(thread->record, file, function);
	return index == GT_ABSENT ? NULL : gt_raw_frame_at(thread->frames, (unsigned)index);
}
