/* The calling thread's slot, and what it is in the middle of. */
#ifndef GT_RT_THREADS_H
#define GT_RT_THREADS_H
#include "runtime/slots.h"

struct gt_slot_thread *gt_thread_register(void);

/** NULL if the library is off or full. */
static inline struct gt_slot_thread *gt_thread(void)
{
	return gt_own_thread ? gt_own_thread : gt_thread_register();
}

/** Note that the thread has begun @p call_or_run, and return how deep in it now is. */
static inline uint32_t gt_thread_enter(struct gt_slot_thread *thread, const void *call_or_run)
{
	uint32_t depth = GET(thread->depth);
	if (depth < GT_SLOTS_NESTING) {
		SET(thread->open[depth++], gt_offset_of(call_or_run));
		SET(thread->depth, depth);
	}
	return depth;
}

/** Does nothing unless @p run is the last thing that the calling thread began. */
static inline void gt_thread_leave(const struct gt_slot_run *run)
{
	struct gt_slot_thread *thread = gt_own_thread;
	uint32_t depth = thread ? GET(thread->depth) : 0;
	if (depth && GET(thread->open[depth - 1]) == gt_offset_of(run))
		SET(thread->depth, depth - 1);
}

/** The innermost call of @p thread, or NULL. */
static inline struct gt_slot_call *gt_thread_call(struct gt_slot_thread *thread)
{
	uint32_t calls = thread ? GET(thread->open_calls) : 0;
	return calls ? &thread->calls[calls - 1] : NULL;
}

/** Pools are matched by name. Never 0, unless there is no name. */
static inline uint32_t gt_pool_id(const char *name)
{
	return name ? gt_hash_text(1, name) | 1 : 0;
}

#endif
