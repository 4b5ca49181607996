#include "inspector/decode/python/exceptions.h"

#include <string.h>

#include "common/base/secrets.h"
#include "common/base/text.h"
#include "common/freestanding/limits.h"
#include "inspector/decode/python/code.h"
#include "inspector/model/python_waits.h"

// These offsets are the same in every version that has the member.
enum {
	EXCEPTION_ARGUMENTS = 3 * GT_PYTHON_WORD,
	TRACEBACK_NEXT = 2 * GT_PYTHON_WORD,
	TRACEBACK_FRAME = 3 * GT_PYTHON_WORD,
	TRACEBACK_POSITION = 4 * GT_PYTHON_WORD,
	FRAME_OBJECT_FRAME = 3 * GT_PYTHON_WORD,
};

enum {
	EXCEPTION_SUBCLASS = 1 << 30,
	MOST_ARGUMENTS = 4,
	LONGEST_MESSAGE = 200,
};

/* Each running generator adds an item to the thread's stack of handled exceptions. */
static uint64_t find_handled(const struct gt_python_heap *heap, uint64_t state)
{
	const struct gt_python_layout *layout = heap->layout;
	uint64_t item = gt_python_word(heap->peek, state + layout->thread_handled);
	for (int i = 0; item && i < GT_MAX_FRAMES; i++) {
		uint64_t value = gt_python_word(heap->peek, item + layout->handled_value);
		const struct gt_python_type *type = gt_python_type_of(heap, value);
		if (type && type->flags & EXCEPTION_SUBCLASS)
			return value;
		item = gt_python_word(heap->peek, item + layout->handled_previous);
	}
	return 0;
}

/* The text is masked before it is cut, so that no part of a secret is left. */
static char *read_message(const struct gt_python_heap *heap, uint64_t exception)
{
	uint64_t arguments = gt_python_word(heap->peek, exception + EXCEPTION_ARGUMENTS);
	for (uint64_t i = 0; i < gt_python_length(heap, arguments, MOST_ARGUMENTS); i++) {
		uint64_t argument = gt_python_tuple_item(heap, arguments, i);
		g_autofree char *text =
			gt_python_is(heap, argument, "str") ? gt_python_text(heap, argument) : NULL;
		g_autofree char *masked = gt_secrets_mask(text);
		if (masked && *masked)
			return gt_text_repair(masked,
					      (gssize)MIN(strcspn(masked, "\n"), LONGEST_MESSAGE));
	}
	return NULL;
}

static void describe_entry(const struct gt_python_heap *heap, uint64_t entry,
			   struct gt_python_frame *ret)
{
	uint64_t frame = gt_python_word(heap->peek, entry + TRACEBACK_FRAME);
	if (heap->layout->minor >= 11)
		frame = gt_python_word(heap->peek, frame + FRAME_OBJECT_FRAME);
	struct gt_raw_frame raw = gt_raw_frame_read(heap, frame);
	// The frame that handles the exception has moved on since it was raised.
	raw.offset = gt_peek_int(heap->peek, entry + TRACEBACK_POSITION);
	gt_raw_frame_describe(heap, &raw, ret);
}

/* A traceback starts with the outermost frame. The innermost one of the user's is kept. */
static void read_origin(const struct gt_python_heap *heap, uint64_t exception,
			struct gt_thread *thread)
{
	uint64_t entry = gt_python_word(heap->peek, exception + heap->layout->exception_traceback);
	for (int i = 0; i < GT_MAX_FRAMES && gt_python_is(heap, entry, "traceback"); i++) {
		struct gt_python_frame frame = { 0 };
		describe_entry(heap, entry, &frame);
		if (!thread->raised_at || !gt_python_file_is_library(frame.file))
			gt_text_replace(&thread->raised_at, gt_python_frame_place(&frame));
		g_free(frame.function);
		g_free(frame.file);
		entry = gt_python_word(heap->peek, entry + TRACEBACK_NEXT);
	}
}

void gt_python_decode_exception(const struct gt_python_heap *heap,
				const struct gt_python_thread *thread)
{
	uint64_t exception =
		thread->record->wait == GT_WAIT_NONE ? 0 : find_handled(heap, thread->state);
	// These two only end a loop or a generator.
	if (!exception ||
	    GT_MATCHES(gt_python_type_of(heap, exception)->name, "Stop*Iteration", "GeneratorExit"))
		return;
	g_autofree char *message = read_message(heap, exception);
	thread->record->exception = g_strconcat(gt_python_type_of(heap, exception)->name,
						message ? ": " : NULL, message, NULL);
	read_origin(heap, exception, thread->record);
}
