#include "runtime/threads.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/failures.h"
#include "runtime/start.h"

static pthread_key_t exit_key;
static bool has_exit_key;

static void unregister(void *thread)
{
	gt_slot_thread_self = NULL;
	if (gt_slot_is(thread, GT_SLOT_THREAD))
		gt_slot_free(thread);
}

/* Create the key early: glibc calls malloc to set a key that is not among the first 32. */
__attribute__((constructor)) static void make_exit_key(void)
{
	has_exit_key = pthread_key_create(&exit_key, unregister) == 0;
}

__attribute__((noinline)) struct gt_slot_thread *gt_slot_thread_register(void)
{
	struct gt_slot_thread *thread =
		gt_slots_start() && has_exit_key ? gt_slot_allocate(sizeof *thread) : NULL;
	if (!thread)
		return NULL;
	int saved_errno = errno;
	gt_slot_zero(&thread->slot + 1, sizeof *thread - sizeof thread->slot);
	SET(thread->tid, (uint32_t)syscall(SYS_gettid));
	gt_slot_publish(&thread->slot, GT_SLOT_THREAD);
	pthread_setspecific(exit_key, thread);
	errno = saved_errno;
	return gt_slot_thread_self = thread;
}

static void set_name(char *to, const char *from)
{
	size_t length = 0;
	for (; from && from[length] && length < GT_SLOTS_NAME_SIZE - 1; length++)
		SET(to[length], from[length]);
	SET(to[length], '\0');
}

void gt_rt_thread_role(enum gt_rt_role role, const char *pool)
{
	struct gt_slot_thread *thread = gt_slot_thread_get();
	if (!thread)
		return;
	SET(thread->role, role);
	SET(thread->pool_id, gt_slot_pool_id(pool));
	set_name(thread->pool, pool);
}

void gt_rt_thread_wait(enum gt_rt_wait wait)
{
	struct gt_slot_thread *thread = gt_slot_thread_get();
	if (!thread)
		return;
	SET(thread->wait_began_ns, gt_clock_ns(CLOCK_MONOTONIC_COARSE));
	__atomic_store_n(&thread->wait, wait, __ATOMIC_RELEASE);
}

struct gt_rt_call *gt_rt_call_begin(const char *entry)
{
	struct gt_slot_thread *thread = gt_slot_thread_get();
	uint32_t index = thread ? GET(thread->open_calls) : GT_SLOTS_CALLS;
	if (index == GT_SLOTS_CALLS)
		return NULL;
	struct gt_slot_call *call = &thread->calls[index];
	set_name(call->entry, entry && *entry ? entry : "a call");
	SET(call->began_ns, gt_clock_ns(CLOCK_MONOTONIC_COARSE));
	SET(call->awaited, 0);
	SET(call->origin, 0);
	SET(call->graph, 0);
	__atomic_store_n(&call->depth, gt_slot_thread_enter(thread, call), __ATOMIC_RELEASE);
	__atomic_store_n(&thread->open_calls, index + 1, __ATOMIC_RELEASE);
	return (void *)call;
}

void gt_rt_call_await(struct gt_rt_call *call, uint64_t id)
{
	struct gt_slot_call *own = (void *)call;
	if (!own)
		return;
	SET(own->awaited, id);
	SET(own->origin, id);
}

static void pass_origin_to_outer(const struct gt_slot_call *inner, struct gt_slot_call *outer)
{
	if (GET(outer->origin))
		return;
	SET(outer->origin, GET(inner->origin));
	SET(outer->graph, GET(inner->graph));
}

static void count_call(struct gt_slot_thread *thread, const struct gt_slot_call *call,
		       const struct gt_rt_error *error)
{
	struct gt_slots *slots = GET(gt_slots_self);
	uint64_t failures = GET(thread->failures);
	SET(thread->finished_calls, GET(thread->finished_calls) + 1);
	SET(thread->failures, error ? failures | gt_slot_failure_add_call(call, error) : 0);
	if (!error)
		ADD(slots->progress, 1);
	if (!error && failures)
		__atomic_or_fetch(&slots->recovered_failures, failures, __ATOMIC_RELAXED);
}

void gt_rt_call_end(struct gt_rt_call *call, const struct gt_rt_error *error)
{
	struct gt_slot_call *own = (void *)call;
	struct gt_slot_thread *thread = gt_slot_thread_self;
	uintptr_t index = thread ? ((uintptr_t)own - (uintptr_t)thread->calls) / sizeof *own : 0;
	if (!own || !thread || index >= GET(thread->open_calls))
		return;
	SET(thread->depth, GET(own->depth) - 1);
	SET(thread->open_calls, (uint32_t)index);
	SET(own->depth, 0);
	// The application sees only what the outermost call returns.
	if (index > 0)
		pass_origin_to_outer(own, own - 1);
	else
		count_call(thread, own, error);
}
