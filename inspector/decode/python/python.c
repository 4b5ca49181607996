#include "inspector/decode/python/python.h"

#include "common/freestanding/glob.h"
#include "common/freestanding/limits.h"
#include "inspector/decode/python/arenas.h"
#include "inspector/decode/python/cells.h"
#include "inspector/decode/python/locks.h"
#include "inspector/decode/python/users.h"
#include "inspector/decode/python/waits.h"

enum {
	THREAD_DESCRIPTOR_REACH = 1024,
};

struct gt_python {
	struct gt_target *target;
	struct gt_interpreter interpreter;
	GArray *descriptors; /**< The pthread_t of each thread state. */
	GHashTable *by_tid;  /**< Owns the threads. */
	GPtrArray *threads;  /**< In the order of the samples. */
};

static void python_thread_free(void *data)
{
	struct gt_python_thread *thread = data;
	g_array_unref(thread->frames);
	gt_reachable_free(thread->reachable);
	g_free(thread);
}

struct gt_python *gt_python_new(struct gt_target *target, struct gt_process *process)
{
	g_autoptr(GError) error = NULL;
	struct gt_interpreter interpreter;
	if (!gt_interpreter_init(&interpreter, target, &error)) {
		if (error)
			gt_process_add_decisive_gap(process, "Python frames and the GIL",
						    error->message,
						    "graphtop reads CPython 3.7 to 3.14 of its own "
						    "word size; try py-spy");
		return NULL;
	}
	struct gt_python *python = g_new(struct gt_python, 1);
	*python = (struct gt_python){ target, interpreter,
				      g_array_new(FALSE, FALSE, sizeof(uint64_t)),
				      g_hash_table_new_full(NULL, NULL, NULL, python_thread_free),
				      g_ptr_array_new() };
	for (unsigned i = 0; i < interpreter.thread_states->len; i++) {
		uint64_t state = g_array_index(interpreter.thread_states, uint64_t, i);
		uint64_t descriptor =
			gt_python_word(&target->peek, state + interpreter.heap.layout->thread_id);
		g_array_append_val(python->descriptors, descriptor);
	}
	process->python = g_strdup_printf("3.%d", interpreter.heap.layout->minor);
	return python;
}

void gt_python_free(struct gt_python *python)
{
	if (!python)
		return;
	gt_interpreter_clear(&python->interpreter);
	g_array_unref(python->descriptors);
	g_hash_table_unref(python->by_tid);
	g_ptr_array_unref(python->threads);
	g_free(python);
}

/* A pthread_t points to libc's descriptor, which holds the tid and tops the thread's own stack. */
static bool describes(const struct gt_python *python, uint64_t descriptor,
		      const struct gt_sample *sample)
{
	bool is_main = sample->tid == python->target->pid;
	if (!is_main && descriptor - sample->stack_start >= sample->stack_bytes)
		return false;
	for (uint64_t at = descriptor; at < descriptor + THREAD_DESCRIPTOR_REACH;
	     at += GT_PYTHON_WORD)
		if (gt_peek_int(&python->target->peek, at) == sample->local_tid)
			return true;
	return false;
}

static uint64_t descriptor_of(const struct gt_python *python, const struct gt_sample *sample)
{
	// Try the main thread's state first: in a container its small tid may match by chance.
	for (unsigned i = python->descriptors->len; i-- > 0;)
		if (describes(python, g_array_index(python->descriptors, uint64_t, i), sample))
			return g_array_index(python->descriptors, uint64_t, i);
	return 0;
}

void gt_python_copy_frames(const struct gt_sample *sample, void *data)
{
	struct gt_python *python = data;
	uint64_t descriptor = descriptor_of(python, sample);
	if (!descriptor)
		return;
	struct gt_python_thread *thread = g_new0(struct gt_python_thread, 1);
	thread->descriptor = descriptor;
	thread->frames = g_array_new(FALSE, FALSE, sizeof(struct gt_raw_frame));
	gt_target_forget(python->target);
	// A thread has a state in each interpreter, newest first, and may inherit an ended one's.
	for (unsigned i = 0; i < python->descriptors->len; i++) {
		if (g_array_index(python->descriptors, uint64_t, i) != descriptor)
			continue;
		uint64_t state = g_array_index(python->interpreter.thread_states, uint64_t, i);
		thread->state = thread->frames->len ? thread->state : state;
		gt_raw_frames_read(&python->interpreter.heap, state, thread->frames);
	}
	g_hash_table_insert(python->by_tid, GINT_TO_POINTER(sample->tid), thread);
}

static void decode_frames(const struct gt_python_heap *heap, struct gt_python_thread *thread)
{
	struct gt_thread *record = thread->record;
	for (unsigned i = 0; i < thread->frames->len; i++) {
		struct gt_python_frame *frame = gt_thread_add_python_frame(record);
		gt_raw_frame_describe(heap, gt_raw_frame_at(thread->frames, i), frame);
		// In a forked child, the thread that forked has become the main one.
		if (g_str_equal(frame->function, "_bootstrap") &&
		    record->role != GT_ROLE_APPLICATION &&
		    GT_MATCHES(frame->file, "*/threading.py", "threading.py"))
			thread->object = gt_python_self(thread, i);
	}
	if (thread->object) {
		record->python_name =
			gt_python_text(heap, gt_python_attribute(heap, thread->object, "_name"));
		record->daemon = gt_python_small_int(heap, gt_python_attribute(heap, thread->object,
									       "_daemonic")) == 1;
	}
	if (record->python->len)
		record->role = GT_ROLE_APPLICATION;
}

void gt_python_decode_frames(struct gt_python *python, const struct gt_look *look)
{
	gt_target_forget(python->target);
	gt_each(struct gt_sample, sample, look->samples) {
		struct gt_python_thread *thread =
			g_hash_table_lookup(python->by_tid, GINT_TO_POINTER(sample->tid));
		struct gt_thread *record = gt_look_thread(look, sample);
		if (record->tid != look->process->pid)
			record->role = GT_ROLE_HELPER;
		if (!thread)
			continue;
		thread->sample = sample;
		thread->record = record;
		record->python_state = thread->state;
		g_ptr_array_add(python->threads, thread);
		decode_frames(&python->interpreter.heap, thread);
	}
}

void gt_python_decode(struct gt_python *python, const struct gt_look *look, enum gt_depth depth)
{
	gt_python_decode_waits(look, &python->interpreter, python->threads);
	gt_python_decode_cells(&python->interpreter.heap, python->threads);
	gt_python_decode_locks(look, &python->interpreter.heap, python->threads);
	if (depth >= GT_DEPTH_RUNTIME)
		gt_python_decode_users(&python->interpreter, python->threads, look->process->pid);
}

const struct gt_python_heap *gt_python_heap(const struct gt_python *python)
{
	return &python->interpreter.heap;
}

const GPtrArray *gt_python_threads(const struct gt_python *python)
{
	return python->threads;
}

void gt_python_module_items(const struct gt_python *python, const char *name, GArray *items)
{
	const struct gt_python_heap *heap = gt_python_heap(python);
	g_autoptr(GArray) modules = gt_python_items_new();
	gt_python_dict_items(heap, gt_interpreter_modules(&python->interpreter), GT_MAX_MAP_ENTRIES,
			     modules);
	gt_python_attributes(heap, gt_python_find_item(heap, modules, name), items);
}

void gt_python_find_arenas(const struct gt_python *python, GArray *ranges)
{
	gt_interpreter_find_arenas(&python->interpreter, python->target, ranges);
}
