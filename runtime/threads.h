/* The calling thread's slot, and what it is in the middle of. */
#ifndef GT_RT_THREADS_H
#define GT_RT_THREADS_H
#include "runtime/slots.h"

struct gt_slot_thread *gt_slot_thread_register(void);

/** The calling thread's slot, which is created at first use. NULL if the library is off or full. */
static inline struct gt_slot_thread *gt_slot_thread_get(void)
{
	return gt_slot_thread_self ? gt_slot_thread_self : gt_slot_thread_register();
}

/** Push @p call_or_run on the thread's stack of open work. Returns the new depth. */
static inline uint32_t gt_slot_thread_enter(struct gt_slot_thread *thread, const void *call_or_run)
{
	uint32_t depth = GET(thread->depth);
	if (depth < GT_SLOTS_NESTING) {
		SET(thread->open[depth++], gt_slot_offset_of(call_or_run));
		SET(thread->depth, depth);
	}
	return depth;
}

/** Pop @p run, if it is on top of the calling thread's stack of open work. */
static inline void gt_slot_thread_leave(const struct gt_slot_run *run)
{
	struct gt_slot_thread *thread = gt_slot_thread_self;
	uint32_t depth = thread ? GET(thread->depth) : 0;
	if (depth && GET(thread->open[depth - 1]) == gt_slot_offset_of(run))
		SET(thread->depth, depth - 1);
}

/** The innermost call of @p thread, or NULL. */
static inline struct gt_slot_call *gt_slot_thread_innermost_call(struct gt_slot_thread *thread)
{
	uint32_t calls = thread ? GET(thread->open_calls) : 0;
	return calls ? &thread->calls[calls - 1] : NULL;
}

/** A hash of the pool's name, which matches threads with graphs. It is 0 only for a NULL name. */
static inline uint32_t gt_slot_pool_id(const char *name)
{
	return name ? gt_fnv_add_text(1, name) | 1 : 0;
}

#endif
