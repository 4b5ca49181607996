#include "inspector/decode/python/locks.h"

#include "common/freestanding/glob.h"
#include "inspector/model/python_waits.h"

// These offsets are the same in every supported version.
enum {
	FIRST_MEMBER = 2 * GT_PYTHON_WORD,
	RLOCK_OWNER = 3 * GT_PYTHON_WORD,
	BOUND_FUNCTION = 2 * GT_PYTHON_WORD,
	BOUND_SELF = 3 * GT_PYTHON_WORD,
	DESCRIPTOR_NAME = 3 * GT_PYTHON_WORD,
};

enum {
	SEARCHED_STACK_WORDS = 256,
	SEARCHED_VALUES = 16,
	SEARCHED_MEMBERS = 4,
	HAS_PARKED_THREADS = 2, /**< In a PyMutex. */
	MOST_WRAPPERS = 3,
};

static bool is_blocking_type(const struct gt_python_type *type)
{
	return type &&
	       GT_MATCHES(type->name, "_thread.lock", "_thread.RLock", "_queue.SimpleQueue");
}

/* Up to 3.13 a lock points to the semaphore that its waiters sleep on. */
static bool points_to(const struct gt_python_heap *heap, uint64_t object, uint64_t futex)
{
	if (!is_blocking_type(gt_python_type_of(heap, object)))
		return false;
	for (uint64_t i = 0; i < SEARCHED_MEMBERS; i++)
		if (gt_python_word(heap->peek, object + FIRST_MEMBER + i * GT_PYTHON_WORD) == futex)
			return true;
	return false;
}

/* From 3.13, a waiter parks on the lock's first member, and marks it. */
static bool is_parked_on(const struct gt_python_heap *heap, uint64_t member)
{
	const struct gt_python_type *type =
		heap->layout->minor >= 13 ? gt_python_type_of(heap, member - FIRST_MEMBER) : NULL;
	uint64_t mark = gt_peek_number(heap->peek, member, 1);
	return is_blocking_type(type) &&
	       (g_str_has_prefix(type->name, "_queue") ? mark == 1
						       : mark == (HAS_PARKED_THREADS | 1));
}

static uint64_t find_awaited_lock(const struct gt_python_heap *heap,
				  const struct gt_python_thread *thread)
{
	const struct gt_sample *sample = thread->sample;
	uint64_t futex = sample->syscall.argument[0], word;
	for (uint64_t i = 0; i < SEARCHED_VALUES; i++) {
		uint64_t value = gt_raw_frame_value(heap, gt_raw_frame_at(thread->frames, 0), i);
		if (points_to(heap, value, futex))
			return value;
	}
	// Frames below the one that parks hold stale values, which may point to other locks.
	int parking = GT_SAMPLE_FIND(sample, "_PyParkingLot_Park");
	uint64_t start =
		parking == GT_ABSENT ? sample->stack_start : gt_sample_frame(sample, parking)->sp;
	for (uint64_t at = start; at < start + SEARCHED_STACK_WORDS * GT_PYTHON_WORD &&
				  gt_sample_word(sample, at, &word);
	     at += GT_PYTHON_WORD) {
		if (points_to(heap, word, futex))
			return word;
		if (is_parked_on(heap, word))
			return word - FIRST_MEMBER;
	}
	return 0;
}

static bool is_exit_function(const struct gt_python_heap *heap, uint64_t function)
{
	const struct gt_peek *peek = heap->peek;
	if (gt_python_is(heap, function, "method_descriptor"))
		return gt_python_text_is(heap, gt_python_word(peek, function + DESCRIPTOR_NAME),
					 "__exit__");
	uint64_t code = gt_python_word(peek, function + heap->layout->function_code);
	return gt_python_is(heap, function, "function") &&
	       gt_python_text_is(heap, gt_python_word(peek, code + heap->layout->code_name),
				 "__exit__");
}

/* A `with` block keeps its manager's bound __exit__, or from 3.14 the function and the manager. */
static uint64_t manager_at(const struct gt_python_heap *heap, const struct gt_raw_frame *frame,
			   uint64_t index)
{
	uint64_t value = gt_raw_frame_value(heap, frame, index);
	uint64_t function = gt_python_word(heap->peek, value + BOUND_FUNCTION);
	if (is_exit_function(heap, value))
		return gt_raw_frame_value(heap, frame, index + 1);
	bool is_exit =
		gt_python_is(heap, value, "builtin_function_or_method")
			? gt_python_c_text_is(heap, gt_python_word(heap->peek, function),
					      "__exit__")
			: gt_python_is(heap, value, "method") && is_exit_function(heap, function);
	return is_exit ? gt_python_word(heap->peek, value + BOUND_SELF) : 0;
}

/* A Condition and the locks of multiprocessing each wrap another lock. */
static uint64_t lock_within(const struct gt_python_heap *heap, uint64_t manager)
{
	for (int i = 0; i < MOST_WRAPPERS; i++)
		if (gt_python_is(heap, manager, "Condition"))
			manager = gt_python_attribute(heap, manager, "_lock");
		else if (gt_python_is(heap, manager, "Lock") ||
			 gt_python_is(heap, manager, "RLock"))
			manager = gt_python_attribute(heap, manager, "_semlock");
	return manager;
}

/* While a thread waits on a Condition, or is taking its lock back, it does not hold that lock. */
static bool has_let_go(const struct gt_python_heap *heap, const struct gt_python_thread *thread,
		       uint64_t lock)
{
	for (unsigned i = 0; i < thread->wait_depth; i++)
		if (gt_python_is(heap, gt_python_self(thread, i), "Condition") &&
		    lock_within(heap, gt_python_self(thread, i)) == lock &&
		    !g_str_equal(
			    ((struct gt_python_frame *)thread->record->python->pdata[i])->function,
			    "__enter__"))
			return true;
	return false;
}

static void note_held(const struct gt_target *target, const struct gt_python_heap *heap,
		      struct gt_python_thread *thread, uint64_t lock, GHashTable *holders)
{
	if (!lock || has_let_go(heap, thread, lock))
		return;
	if (gt_python_is(heap, lock, "_multiprocessing.SemLock")) {
		const struct gt_mapping *semaphore =
			gt_target_mapping(target, gt_python_word(heap->peek, lock + FIRST_MEMBER));
		if (semaphore && semaphore->inode)
			gt_number_add(thread->record->held_semaphores, (int64_t)semaphore->inode);
		return;
	}
	// A running thread may have released the lock since, so two claims cancel each other.
	void *key = GSIZE_TO_POINTER(lock);
	bool is_disputed =
		g_hash_table_contains(holders, key) && g_hash_table_lookup(holders, key) != thread;
	g_hash_table_insert(holders, key, is_disputed ? NULL : thread);
}

static GHashTable *find_holders(const struct gt_target *target, const struct gt_python_heap *heap,
				const GPtrArray *threads)
{
	GHashTable *holders = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_python_thread, thread, threads)
		for (unsigned i = 0; i < thread->frames->len; i++) {
			const struct gt_raw_frame *frame = gt_raw_frame_at(thread->frames, i);
			for (uint64_t slot = gt_raw_frame_kept_values(heap, frame); slot-- > 0;)
				note_held(target, heap, thread,
					  lock_within(heap, manager_at(heap, frame, slot)),
					  holders);
		}
	return holders;
}

/*
 * A thread that starts after a fork gets the id of one that was left behind. A library's idle
 * thread does not hold a lock that the user's own code takes.
 */
static bool has_inherited_id(const struct gt_python_thread *thread,
			     const struct gt_python_thread *waiter, bool is_forked)
{
	const struct gt_python_frame *taker = gt_at(waiter->record->python, 0);
	return is_forked && taker && !gt_python_file_is_library(taker->file) &&
	       thread->record->wait != GT_WAIT_NONE && thread->record->wait != GT_WAIT_GIL &&
	       !gt_thread_runs_user_code(thread->record);
}

static void find_recorded_owner(const struct gt_python_heap *heap, const GPtrArray *threads,
				struct gt_python_thread *waiter, bool is_forked)
{
	// From 3.13 the id has 64 bits on every machine, and is aligned to them.
	uint64_t padding = heap->layout->minor >= 13 ? RLOCK_OWNER % sizeof(uint64_t) : 0;
	uint64_t ident = gt_python_word(heap->peek, waiter->lock + RLOCK_OWNER + padding);
	gt_each(struct gt_python_thread, thread, threads)
		if (thread->descriptor == ident && thread != waiter &&
		    !has_inherited_id(thread, waiter, is_forked))
			waiter->record->owner = thread->record->tid;
	waiter->record->owner_gone =
		ident && ident != waiter->descriptor && waiter->record->owner == GT_ABSENT;
}

void gt_python_decode_locks(const struct gt_look *look, const struct gt_python_heap *heap,
			    const GPtrArray *threads)
{
	g_autoptr(GHashTable) holders = find_holders(look->target, heap, threads);
	gt_each(struct gt_python_thread, thread, threads) {
		struct gt_thread *record = thread->record;
		if (record->object != GT_OBJECT_LOCK || record->wait == GT_WAIT_SEMAPHORE)
			continue;
		thread->lock = find_awaited_lock(heap, thread);
		const struct gt_python_thread *holder =
			g_hash_table_lookup(holders, GSIZE_TO_POINTER(thread->lock));
		if (gt_python_is(heap, thread->lock, "_queue.SimpleQueue"))
			record->object = GT_OBJECT_EMPTY_QUEUE;
		else if (gt_python_is(heap, thread->lock, "_thread.RLock"))
			find_recorded_owner(heap, threads, thread, look->process->forked);
		else if (holder)
			record->owner = holder->record->tid;
	}
}
