#include "inspector/source/position.h"

#include "common/freestanding/glob.h"
#include "inspector/decode/python/frames.h"
#include "inspector/decode/python/interpreter.h"
#include "inspector/model/python_waits.h"

enum {
	MOST_GLOBALS = 256
};

struct gt_position_reader {
	struct gt_target *target;
	struct gt_interpreter interpreter;
};

struct gt_position_reader *gt_position_reader_new(int pid)
{
	struct gt_position_reader reader = { .target = gt_target_open(pid, NULL) };
	if (reader.target && gt_interpreter_init(&reader.interpreter, reader.target, NULL))
		return g_memdup2(&reader, sizeof reader);
	gt_target_free(reader.target);
	return NULL;
}

void gt_position_reader_free(struct gt_position_reader *reader)
{
	if (!reader)
		return;
	gt_interpreter_clear(&reader->interpreter);
	gt_target_free(reader->target);
	g_free(reader);
}

/* The variables of a script's top level are its globals. */
static uint64_t digest_of_globals(const struct gt_python_heap *heap, const struct gt_raw_frame *raw)
{
	uint64_t name = gt_python_word(heap->peek, raw->code + heap->layout->code_name), digest = 0;
	g_autoptr(GArray) items = gt_python_items_new();
	if (gt_python_text_is(heap, name, "<module>"))
		gt_python_dict_items(heap, raw->globals, MOST_GLOBALS, items);
	for (unsigned i = 0; i < items->len; i++) {
		uint64_t value = gt_python_item_at(items, i)->value;
		digest = gt_digest(gt_digest(digest, value),
				   (uint64_t)gt_python_small_int(heap, value));
	}
	return digest;
}

static struct gt_python_position position_of(const struct gt_python_heap *heap,
					     const GArray *frames)
{
	struct gt_python_position position = { 0 };
	for (unsigned i = 0; i < frames->len; i++) {
		const struct gt_raw_frame *raw = gt_raw_frame_at(frames, i);
		if (!position.user) {
			g_autofree char *file = gt_python_text(
				heap,
				gt_python_word(heap->peek, raw->code + heap->layout->code_file));
			if (!file)
				return (struct gt_python_position){ 0 };
			if (!gt_python_file_is_library(file))
				position.whole += position.user = digest_of_globals(heap, raw) | 1;
			else if (!position.whole && !GT_MATCHES(file, "*-packages/*"))
				continue;
		}
		uint64_t digest = gt_raw_frame_digest(heap, raw);
		position.whole = gt_digest(position.whole, digest) | 1;
		position.user = position.user ? gt_digest(position.user, digest) | 1 : 0;
	}
	return position;
}

struct gt_python_position gt_position_read(struct gt_position_reader *reader, uint64_t state)
{
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct gt_raw_frame));
	gt_raw_frames_read(&reader->interpreter.heap, state, frames);
	struct gt_python_position position = position_of(&reader->interpreter.heap, frames);
	gt_target_forget(reader->target);
	return position;
}

void gt_position_read_frames(struct gt_position_reader *reader, struct gt_thread *thread)
{
	const struct gt_python_heap *heap = &reader->interpreter.heap;
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct gt_raw_frame));
	gt_raw_frames_read(heap, thread->python_state, frames);
	g_ptr_array_set_size(thread->python, 0);
	for (unsigned i = 0; i < frames->len; i++)
		gt_raw_frame_describe(heap, gt_raw_frame_at(frames, i),
				      gt_thread_add_python_frame(thread));
	gt_target_forget(reader->target);
}

bool gt_position_has_moved(struct gt_position_reader *reader, const struct gt_thread *thread,
			   unsigned outermost)
{
	const struct gt_python_heap *heap = &reader->interpreter.heap;
	bool has_moved = false;
	for (unsigned i = 1; i <= outermost && !has_moved; i++) {
		const struct gt_python_frame *then = thread->python->pdata[thread->python->len - i];
		struct gt_raw_frame now = gt_raw_frame_read(heap, then->address);
		has_moved = now.code && gt_raw_frame_digest(heap, &now) != then->digest;
	}
	gt_target_forget(reader->target);
	return has_moved;
}
