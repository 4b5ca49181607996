#include "inspector/decode/python/users.h"

#include "common/freestanding/glob.h"
#include "inspector/model/python_waits.h"

enum {
	MOST_COROUTINES = 32,
	/* A call itself holds three: on its caller's stack, as `self`, and in a bound method. */
	MOST_OWN_REFERENCES = 3,
};

struct decoder {
	const struct gt_interpreter *interpreter;
	const struct gt_python_heap *heap;
	const GPtrArray *threads;
	struct gt_references *references;
	GArray *workers;     /**< The executors' threads, as struct worker. */
	GHashTable *queued;  /**< What each executor's queue leads to. */
	GHashTable *waiters; /**< The first waiter found for each awaited object. */
};

struct worker {
	int64_t tid;
	uint64_t future; /**< The future of the task that it runs. */
	const struct gt_reachable *queued;
};

static const struct gt_reachable *reachable_from(const struct decoder *decoder,
						 struct gt_python_thread *thread)
{
	if (!thread->reachable)
		thread->reachable = gt_reachable_from_frames(decoder->references, thread->record,
							     thread->frames, thread->wait_depth);
	return thread->reachable;
}

/* A queue wraps a condition, which wraps a lock. Returns the outermost in @p reachable, or 0. */
static uint64_t find_awaited(const struct gt_python_thread *waiter,
			     const struct gt_reachable *reachable)
{
	for (unsigned i = waiter->wait_depth; i-- > 0;)
		if (gt_reachable_has(reachable, gt_python_self(waiter, i)))
			return gt_python_self(waiter, i);
	return gt_reachable_has(reachable, waiter->lock) ? waiter->lock : 0;
}

static void name_object(const struct decoder *decoder, struct gt_python_thread *waiter)
{
	const struct gt_reachable *reachable = reachable_from(decoder, waiter);
	struct gt_thread *record = waiter->record;
	uint64_t object = find_awaited(waiter, reachable);
	record->object_name = gt_python_text(
		decoder->heap,
		GPOINTER_TO_SIZE(g_hash_table_lookup(reachable->names, GSIZE_TO_POINTER(object))));
	if (GT_MATCHES(record->object_name, "self"))
		g_clear_pointer(&record->object_name, g_free);
	if (record->object == GT_OBJECT_EVENT && !object && !record->users->len &&
	    gt_peek_int(decoder->heap->peek, gt_python_self(waiter, waiter->wait_depth - 1)) <=
		    MOST_OWN_REFERENCES &&
	    record->wait == GT_WAIT_CONDITION)
		record->object = GT_OBJECT_UNSHARED_EVENT;
}

static unsigned find_frame(const struct gt_thread *record, const char *function)
{
	unsigned index = 0;
	for (const struct gt_python_frame *frame; (frame = gt_at(record->python, index)); index++)
		if (g_str_equal(frame->function, function) &&
		    GT_MATCHES(frame->file, "*concurrent/futures/thread.py"))
			break;
	return index;
}

static void find_workers(const struct decoder *decoder)
{
	const struct gt_python_heap *heap = decoder->heap;
	gt_each(struct gt_python_thread, thread, decoder->threads) {
		unsigned loop = find_frame(thread->record, "_worker");
		if (loop >= thread->frames->len)
			continue;
		const struct gt_raw_frame *frame = gt_raw_frame_at(thread->frames, loop);
		uint64_t task = gt_raw_frame_variable(heap, frame, "work_item");
		uint64_t queue = gt_raw_frame_variable(heap, frame, "work_queue");
		if (!g_hash_table_contains(decoder->queued, GSIZE_TO_POINTER(queue)))
			g_hash_table_insert(decoder->queued, GSIZE_TO_POINTER(queue),
					    gt_reachable_from_callable(decoder->references, queue));
		struct worker worker = {
			thread->record->tid, gt_python_attribute(heap, task, "future"),
			g_hash_table_lookup(decoder->queued, GSIZE_TO_POINTER(queue))
		};
		g_array_append_val(decoder->workers, worker);
	}
}

/* Only an executor's worker completes its future: the one that runs it, or any if it is queued. */
static void find_executor(const struct decoder *decoder, const struct gt_python_thread *waiter)
{
	const struct gt_python_heap *heap = decoder->heap;
	uint64_t future = gt_python_self(waiter, waiter->wait_depth - 1);
	struct gt_thread *record = waiter->record;
	g_autoptr(GArray) workers = g_array_new(FALSE, FALSE, sizeof(int64_t));
	if (!decoder->workers->len)
		find_workers(decoder);
	for (unsigned i = 0; i < decoder->workers->len; i++) {
		const struct worker *worker = &g_array_index(decoder->workers, struct worker, i);
		if (worker->future == future)
			record->owner = worker->tid;
		if (gt_reachable_has(worker->queued, future))
			gt_number_add(workers, worker->tid);
	}
	bool is_queued =
		workers->len && record->owner == GT_ABSENT &&
		gt_python_text_is(heap, gt_python_attribute(heap, future, "_state"), "PENDING");
	if (is_queued)
		g_array_append_vals(record->users, workers->data, workers->len);
	record->only_users = is_queued;
}

/*
 * A library's thread, such as a notebook's, reaches nearly everything, so only near objects count.
 */
static bool uses(const struct decoder *decoder, struct gt_python_thread *thread,
		 const struct gt_python_thread *waiter)
{
	const struct gt_reachable *reachable = reachable_from(decoder, thread);
	uint64_t object = find_awaited(waiter, reachable);
	return object && (gt_thread_runs_user_code(thread->record) ||
			  gt_reachable_is_near(reachable, object));
}

static uint64_t awaited_object(const struct gt_python_thread *thread)
{
	return thread->wait_depth ? gt_python_self(thread, thread->wait_depth - 1) : thread->lock;
}

/* Two threads that both take from an empty queue are no help to each other. */
static bool wait_alike(const struct gt_python_thread *a, const struct gt_python_thread *b)
{
	return a == b || (a->record->object == b->record->object && awaited_object(a) &&
			  awaited_object(a) == awaited_object(b));
}

static void find_users(const struct decoder *decoder, struct gt_python_thread *waiter)
{
	struct gt_thread *record = waiter->record;
	if (record->object == GT_OBJECT_FUTURE)
		find_executor(decoder, waiter);
	if (record->owner != GT_ABSENT || record->only_users)
		return;
	void *key = GSIZE_TO_POINTER(awaited_object(waiter));
	const struct gt_python_thread *first = g_hash_table_lookup(decoder->waiters, key);
	if (first && wait_alike(first, waiter)) {
		g_array_append_vals(record->users, first->record->users->data,
				    first->record->users->len);
		return;
	}
	g_hash_table_insert(decoder->waiters, key, waiter);
	gt_each(struct gt_python_thread, thread, decoder->threads)
		if (!wait_alike(thread, waiter) && uses(decoder, thread, waiter)) {
			gt_number_add(record->users, thread->record->tid);
			// A timer will act when it wakes, however long it sleeps first.
			thread->record->polls |=
				gt_python_is(decoder->heap, thread->object, "Timer");
		}
}

static bool is_set_by_a_signal(const struct decoder *decoder, const struct gt_python_thread *waiter)
{
	g_autoptr(GArray) handlers = gt_interpreter_signal_handlers(decoder->interpreter);
	for (unsigned i = 0; i < handlers->len; i++) {
		g_autoptr(gt_reachable) reachable = gt_reachable_from_callable(
			decoder->references, g_array_index(handlers, uint64_t, i));
		if (find_awaited(waiter, reachable))
			return true;
	}
	return false;
}

static void decode_event_loop(const struct decoder *decoder, const struct gt_python_thread *waiter)
{
	const struct gt_python_heap *heap = decoder->heap;
	struct gt_thread *record = waiter->record;
	g_autoptr(gt_reachable) reachable =
		gt_reachable_from_frames(decoder->references, record, waiter->frames, 0);
	for (unsigned i = 0; i < reachable->items->len && record->coroutines->len < MOST_COROUTINES;
	     i++) {
		uint64_t frame = gt_python_coroutine_frame(
			heap, gt_python_item_at(reachable->items, i)->value);
		if (!frame)
			continue;
		struct gt_raw_frame raw = gt_raw_frame_read(heap, frame);
		struct gt_python_frame *place = gt_thread_add_coroutine(record);
		gt_raw_frame_describe(heap, &raw, place);
		if (gt_python_file_is_library(place->file))
			g_ptr_array_remove(record->coroutines, place);
	}
	for (unsigned i = 0; i < waiter->wait_depth; i++) {
		g_autoptr(GArray) handlers = gt_python_items_new();
		gt_python_dict_items(
			heap,
			gt_python_attribute(heap, gt_python_self(waiter, i), "_signal_handlers"), 1,
			handlers);
		if (handlers->len && record->timeout_ns == GT_ABSENT)
			record->object = GT_OBJECT_SIGNAL;
	}
}

/* A launcher that polls holds the objects of the processes that it has started. */
static bool holds_a_process(const struct decoder *decoder, struct gt_python_thread *thread)
{
	const GArray *items = reachable_from(decoder, thread)->items;
	for (unsigned i = 0; i < items->len; i++)
		if (gt_python_is(decoder->heap, gt_python_item_at(items, i)->value, "Popen"))
			return true;
	return false;
}

static bool waits_within_process(const struct gt_thread *record)
{
	return record->object != GT_OBJECT_NONE && record->object != GT_OBJECT_REQUEST &&
	       (record->wait == GT_WAIT_CONDITION || record->wait == GT_WAIT_PYTHON_LOCK);
}

void gt_python_decode_users(const struct gt_interpreter *interpreter, const GPtrArray *threads,
			    int64_t pid)
{
	g_autoptr(gt_references) references = gt_references_new(&interpreter->heap);
	g_autoptr(GArray) workers = g_array_new(FALSE, FALSE, sizeof(struct worker));
	g_autoptr(GHashTable) queued =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)gt_reachable_free);
	g_autoptr(GHashTable) waiters = g_hash_table_new(NULL, NULL);
	const struct decoder decoder = {
		interpreter, &interpreter->heap, threads, references, workers, queued, waiters
	};
	gt_each(struct gt_python_thread, thread, threads) {
		struct gt_thread *record = thread->record;
		bool is_main = record->tid == pid;
		if (waits_within_process(record))
			find_users(&decoder, thread);
		if (record->object == GT_OBJECT_EVENT_LOOP)
			decode_event_loop(&decoder, thread);
		else if (record->object != GT_OBJECT_NONE)
			name_object(&decoder, thread);
		else if (is_main && record->polls &&
			 !gt_thread_is_inside(record, "*/filelock/*", "*") &&
			 holds_a_process(&decoder, thread))
			record->object = GT_OBJECT_PROCESS;
		if (is_main && record->object == GT_OBJECT_EVENT &&
		    is_set_by_a_signal(&decoder, thread))
			record->object = GT_OBJECT_SIGNAL;
	}
}
