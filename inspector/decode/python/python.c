#include "inspector/decode/python/python.h"

#include <sys/syscall.h>

#include "common/limits.h"
#include "common/text.h"
#include "inspector/decode/python/interpreter.h"

enum {
	FIRST_NATIVE_OWNER = 3, /**< Of a frame that only marks a call from C. */
	REFERENCE_TAGS = 3,	/**< In a frame's references, since 3.14. */
	THREAD_DESCRIPTOR_REACH = 1024,
};

struct raw_frame {
	uint64_t code;
	int64_t offset;
	uint64_t first_local;
	bool entry;
};

struct python_thread {
	uint64_t state;
	GArray *frames;
	uint64_t object; /**< Its threading.Thread. */
	uint64_t joins;	 /**< The threading.Thread that it waits for. */
};

struct gt_python {
	struct gt_target *target;
	struct gt_interpreter interpreter;
	GArray *descriptors; /**< The pthread_t of each thread state. */
	GHashTable *threads; /**< By tid. */
};

static void python_thread_free(void *data)
{
	struct python_thread *thread = data;
	g_array_unref(thread->frames);
	g_free(thread);
}

struct gt_python *gt_python_new(struct gt_target *target, struct gt_process *process)
{
	g_autoptr(GError) error = NULL;
	struct gt_interpreter interpreter;
	if (!gt_interpreter_init(&interpreter, target, &error)) {
		if (error)
			gt_process_add_blind_spot(
				process, "Python frames and the GIL", error->message,
				"64-bit CPython 3.7 to 3.14 can be read; try py-spy");
		return NULL;
	}
	struct gt_python *python = g_new(struct gt_python, 1);
	*python = (struct gt_python){ target, interpreter, g_array_new(FALSE, FALSE, GT_WORD),
				      g_hash_table_new_full(NULL, NULL, NULL, python_thread_free) };
	for (unsigned i = 0; i < interpreter.thread_states->len; i++) {
		uint64_t state = g_array_index(interpreter.thread_states, uint64_t, i);
		uint64_t descriptor =
			gt_peek_word(&target->peek, state + interpreter.heap.layout->thread_id);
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
	g_hash_table_unref(python->threads);
	g_free(python);
}

/* A pthread_t points to libc's descriptor, which holds the tid and tops the thread's own stack. */
static bool describes(const struct gt_python *python, uint64_t descriptor,
		      const struct gt_sample *sample)
{
	bool is_main = sample->tid == python->target->pid;
	if (!is_main && descriptor - sample->stack_start >= sample->stack_bytes)
		return false;
	for (uint64_t at = descriptor; at < descriptor + THREAD_DESCRIPTOR_REACH; at += GT_WORD)
		if (gt_peek_int(&python->target->peek, at) == sample->local_tid)
			return true;
	return false;
}

static struct raw_frame read_frame(const struct gt_python_heap *heap, uint64_t frame)
{
	const struct gt_python_layout *layout = heap->layout;
	struct raw_frame raw = {
		.code = gt_peek_word(heap->peek, frame + layout->frame_code) &
			~(uint64_t)REFERENCE_TAGS,
		.first_local = gt_peek_word(heap->peek, frame + layout->frame_locals) &
			       ~(uint64_t)REFERENCE_TAGS,
		.entry = layout->minor < 11 ||
			 (layout->frame_is_entry &&
			  gt_peek_number(heap->peek, frame + layout->frame_is_entry, 1)),
	};
	uint64_t position = frame + layout->frame_position;
	if (layout->minor >= 11)
		raw.offset = (int64_t)(gt_peek_word(heap->peek, position) - raw.code -
				       layout->code_instructions);
	else
		raw.offset =
			(int64_t)gt_peek_int(heap->peek, position) * (layout->minor == 10 ? 2 : 1);
	return raw;
}

static void read_frames(const struct gt_python_heap *heap, uint64_t state, GArray *frames)
{
	const struct gt_python_layout *layout = heap->layout;
	uint64_t holder = layout->thread_cframe
				  ? gt_peek_word(heap->peek, state + layout->thread_cframe)
				  : state;
	uint64_t frame = gt_peek_word(heap->peek, holder + layout->thread_frame);
	for (unsigned depth = frames->len; frame && depth < GT_MAX_FRAMES; depth++) {
		if (!layout->frame_owner || gt_peek_number(heap->peek, frame + layout->frame_owner,
							   1) < FIRST_NATIVE_OWNER) {
			struct raw_frame raw = read_frame(heap, frame);
			g_array_append_val(frames, raw);
		} else if (frames->len) {
			g_array_index(frames, struct raw_frame, frames->len - 1).entry = true;
		}
		frame = gt_peek_word(heap->peek, frame + layout->frame_back);
	}
}

static uint64_t descriptor_of(const struct gt_python *python, const struct gt_sample *sample)
{
	// Oldest first, which is the main thread's: in a container its tid may be a common number.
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
	struct python_thread *thread = g_new0(struct python_thread, 1);
	thread->frames = g_array_new(FALSE, FALSE, sizeof(struct raw_frame));
	gt_target_forget(python->target);
	// It has a state in each interpreter, newest first, and may inherit an ended thread's.
	for (unsigned i = 0; i < python->descriptors->len; i++) {
		if (g_array_index(python->descriptors, uint64_t, i) != descriptor)
			continue;
		uint64_t state = g_array_index(python->interpreter.thread_states, uint64_t, i);
		thread->state = thread->frames->len ? thread->state : state;
		read_frames(&python->interpreter.heap, state, thread->frames);
	}
	g_hash_table_insert(python->threads, GINT_TO_POINTER(sample->tid), thread);
}

static bool is_threading_frame(const struct gt_python_frame *frame)
{
	return g_str_equal(gt_text_basename(frame->file), "threading.py");
}

static void decode_frames(const struct gt_python_heap *heap, struct python_thread *from,
			  struct gt_thread *thread)
{
	for (unsigned i = 0; i < from->frames->len; i++) {
		const struct raw_frame *raw = &g_array_index(from->frames, struct raw_frame, i);
		g_autofree char *function = gt_python_text(
			heap, gt_peek_word(heap->peek, raw->code + heap->layout->code_name));
		g_autofree char *file = gt_python_text(
			heap, gt_peek_word(heap->peek, raw->code + heap->layout->code_file));
		struct gt_python_frame *frame = gt_thread_add_python_frame(thread);
		frame->entry = raw->entry;
		frame->line =
			function && file ? gt_python_line(heap, raw->code, raw->offset) : GT_ABSENT;
		frame->function = g_strdup(function ? function : "?");
		frame->file = g_strdup(file ? file : "?");
		if (!is_threading_frame(frame))
			continue;
		if (g_str_equal(frame->function, "_bootstrap"))
			from->object = raw->first_local;
		else if (i == 0 && GT_MATCHES(frame->function, "join", "_wait_for_tstate_lock"))
			from->joins = raw->first_local;
	}
	if (from->object) {
		thread->python_name =
			gt_python_text(heap, gt_python_attribute(heap, from->object, "_name"));
		thread->daemon = gt_python_is_true(
			heap, gt_python_attribute(heap, from->object, "_daemonic"));
	}
}

static int64_t find_thread(const struct gt_python *python, uint64_t state_or_object)
{
	GHashTableIter iterator;
	void *tid, *value;
	g_hash_table_iter_init(&iterator, python->threads);
	while (state_or_object && g_hash_table_iter_next(&iterator, &tid, &value)) {
		const struct python_thread *thread = value;
		if (thread->state == state_or_object || thread->object == state_or_object)
			return GPOINTER_TO_INT(tid);
	}
	return GT_ABSENT;
}

/* The interpreter does not exit before every thread that is no daemon has ended. */
static int64_t first_lingering_thread(const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->python_name && !thread->daemon)
			return thread->tid;
	return GT_ABSENT;
}

static void decode_wait(const struct gt_python *python, const struct gt_process *process,
			const struct gt_gil *gil, const struct gt_sample *sample,
			struct gt_thread *thread)
{
	const struct python_thread *from =
		g_hash_table_lookup(python->threads, GINT_TO_POINTER(sample->tid));
	const struct gt_python_frame *top = gt_at(thread->python, 0);
	uint64_t futex = sample->syscall.argument[0];
	bool is_futex = sample->syscall.number == SYS_futex ||
			sample->syscall.number == SYS_restart_syscall;
	if (is_futex && thread->wait != GT_WAIT_NONE && futex >= gil->start && futex < gil->end) {
		thread->wait = GT_WAIT_GIL;
		thread->owner = find_thread(python, gil->holder);
		thread->timeout_ns = GT_ABSENT; // it only asks again
	} else if (thread->wait != GT_WAIT_CONDITION || !from || !top) {
		return;
	} else if (from->joins) {
		thread->wait = GT_WAIT_JOIN;
		thread->owner = find_thread(python, from->joins);
	} else if (is_threading_frame(top) && g_str_equal(top->function, "_shutdown")) {
		thread->wait = GT_WAIT_JOIN;
		thread->owner = first_lingering_thread(process);
	} else if (!is_threading_frame(top) &&
		   GT_SAMPLE_FIND(sample, "PyThread_acquire_lock_timed*", "_PyParkingLot_Park",
				  "lock_PyThread_acquire_lock") != GT_ABSENT) {
		thread->wait = GT_WAIT_PYTHON_LOCK;
	}
}

void gt_python_decode(struct gt_python *python, const struct gt_look *look)
{
	struct gt_gil gil = { 0 };
	gt_target_forget(python->target);
	gt_interpreter_gil(&python->interpreter, &gil);
	gt_each(struct gt_thread, thread, look->process->threads) {
		struct python_thread *from =
			g_hash_table_lookup(python->threads, GINT_TO_POINTER(thread->tid));
		if (from) {
			decode_frames(&python->interpreter.heap, from, thread);
			thread->holds_gil = from->state == gil.holder;
		}
		if (!thread->python->len && thread->tid != look->process->pid)
			thread->role = GT_ROLE_HELPER;
	}
	gt_each(struct gt_sample, sample, look->samples)
		decode_wait(python, look->process, &gil, sample, gt_look_thread(look, sample));
}
