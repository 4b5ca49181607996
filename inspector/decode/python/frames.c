#include "inspector/decode/python/frames.h"

#include "common/freestanding/limits.h"
#include "inspector/decode/python/code.h"

enum {
	FIRST_NATIVE_OWNER = 3, /**< Owner values from here mark a call from C. */
	REFERENCE_TAGS = 3,	/**< In a frame's references, since 3.14. */
	MOST_VARIABLES = 1024,
	MOST_VALUES = 256,
	// Up to 3.10, a frame has a stack of blocks, each {type, handler, level}.
	MOST_BLOCKS = 20,
	BLOCK_BYTES = 12,
	BLOCK_LEVEL = 8,
	// From 3.11, a coroutine's state lies just before its frame.
	STATE_BEFORE_FRAME = GT_PYTHON_WORD - 3,
	SUSPENDED = UINT8_MAX,
};

static uint64_t untagged(uint64_t reference)
{
	return reference & ~(uint64_t)REFERENCE_TAGS;
}

struct gt_raw_frame gt_raw_frame_read(const struct gt_python_heap *heap, uint64_t address)
{
	const struct gt_python_layout *layout = heap->layout;
	struct gt_raw_frame raw = {
		.address = address,
		.code = untagged(gt_python_word(heap->peek, address + layout->frame_code)),
		.globals = gt_python_word(heap->peek, address + layout->frame_globals),
		.entry = layout->minor < 11 ||
			 (layout->frame_is_entry &&
			  gt_peek_number(heap->peek, address + layout->frame_is_entry, 1)),
	};
	for (uint64_t i = 0; i < GT_COPIED_VARIABLES; i++)
		raw.variables[i] = untagged(gt_python_word(
			heap->peek, address + layout->frame_locals + i * GT_PYTHON_WORD));
	uint64_t position = address + layout->frame_position;
	if (layout->minor >= 11)
		raw.offset = (int64_t)(gt_python_word(heap->peek, position) - raw.code -
				       layout->code_instructions);
	else
		raw.offset =
			(int64_t)gt_peek_int(heap->peek, position) * (layout->minor == 10 ? 2 : 1);
	return raw;
}

void gt_raw_frames_read(const struct gt_python_heap *heap, uint64_t state, GArray *frames)
{
	const struct gt_python_layout *layout = heap->layout;
	uint64_t holder = layout->thread_cframe
				  ? gt_python_word(heap->peek, state + layout->thread_cframe)
				  : state;
	uint64_t frame = gt_python_word(heap->peek, holder + layout->thread_frame);
	// Damaged links may form a cycle, which a frame that is marked at doubling depths reveals.
	uint64_t marked = 0;
	for (unsigned depth = frames->len; frame && frame != marked && depth < GT_MAX_FRAMES;
	     depth++) {
		if ((depth & (depth - 1)) == 0)
			marked = frame;
		if (!layout->frame_owner || gt_peek_number(heap->peek, frame + layout->frame_owner,
							   1) < FIRST_NATIVE_OWNER) {
			struct gt_raw_frame raw = gt_raw_frame_read(heap, frame);
			g_array_append_val(frames, raw);
		} else if (frames->len) {
			g_array_index(frames, struct gt_raw_frame, frames->len - 1).entry = true;
		}
		frame = gt_python_word(heap->peek, frame + layout->frame_back);
	}
}

static uint64_t variable_names(const struct gt_python_heap *heap, const struct gt_raw_frame *raw)
{
	return gt_python_word(heap->peek, raw->code + heap->layout->code_variables);
}

/* A freed int's address is soon reused, so a counter is compared by its value. */
uint64_t gt_raw_frame_digest(const struct gt_python_heap *heap, const struct gt_raw_frame *raw)
{
	uint64_t digest = raw->code + (uint64_t)raw->offset;
	for (uint64_t i = gt_python_length(heap, variable_names(heap, raw), GT_COPIED_VARIABLES);
	     i-- > 0;)
		digest = gt_digest(gt_digest(digest, raw->variables[i]),
				   (uint64_t)gt_python_small_int(heap, raw->variables[i]));
	return digest;
}

void gt_raw_frame_describe(const struct gt_python_heap *heap, const struct gt_raw_frame *raw,
			   struct gt_python_frame *frame)
{
	g_autofree char *function = gt_python_text(
		heap, gt_python_word(heap->peek, raw->code + heap->layout->code_name));
	g_autofree char *file = gt_python_text(
		heap, gt_python_word(heap->peek, raw->code + heap->layout->code_file));
	frame->entry = raw->entry;
	frame->line = function && file ? gt_python_line(heap, raw->code, raw->offset) : GT_ABSENT;
	frame->function = g_strdup(function ? function : "?");
	frame->file = g_strdup(file ? file : "?");
	frame->address = raw->address;
	frame->digest = gt_raw_frame_digest(heap, raw);
}

void gt_raw_frame_variables(const struct gt_python_heap *heap, const struct gt_raw_frame *raw,
			    GArray *items)
{
	uint64_t names = variable_names(heap, raw),
		 first = raw->address + heap->layout->frame_locals;
	uint64_t named = gt_python_length(heap, names, MOST_VARIABLES), count = named;
	// Up to 3.10, the cells of closures lie between the named variables and the value stack.
	if (heap->layout->frame_stack)
		count = (gt_python_word(heap->peek, raw->address + heap->layout->frame_stack) -
			 first) /
			GT_PYTHON_WORD;
	for (uint64_t i = 0; i < MIN(count, MOST_VARIABLES); i++) {
		struct gt_python_item item = {
			i < named ? gt_python_tuple_item(heap, names, i) : 0,
			i < GT_COPIED_VARIABLES
				? raw->variables[i]
				: untagged(gt_python_word(heap->peek, first + i * GT_PYTHON_WORD))
		};
		g_array_append_val(items, item);
	}
}

uint64_t gt_raw_frame_variable(const struct gt_python_heap *heap, const struct gt_raw_frame *raw,
			       const char *name)
{
	g_autoptr(GArray) items = gt_python_items_new();
	gt_raw_frame_variables(heap, raw, items);
	uint64_t value = gt_python_find_item(heap, items, name);
	// A variable that an inner function uses is kept in a cell.
	return gt_python_is(heap, value, "cell")
		       ? gt_python_word(heap->peek, value + GT_PYTHON_HEADER)
		       : value;
}

uint64_t gt_raw_frame_value(const struct gt_python_heap *heap, const struct gt_raw_frame *raw,
			    uint64_t index)
{
	const struct gt_python_layout *layout = heap->layout;
	uint64_t first =
		layout->frame_stack
			? gt_python_word(heap->peek, raw->address + layout->frame_stack)
			: raw->address + layout->frame_locals +
				  GT_PYTHON_WORD * gt_python_length(heap, variable_names(heap, raw),
								    MOST_VARIABLES);
	return untagged(gt_python_word(heap->peek, first + index * GT_PYTHON_WORD));
}

uint64_t gt_raw_frame_kept_values(const struct gt_python_heap *heap, const struct gt_raw_frame *raw)
{
	const struct gt_python_layout *layout = heap->layout;
	if (!layout->frame_blocks)
		return MIN(gt_python_handler_depth(heap, raw->code, raw->offset), MOST_VALUES);
	uint64_t last =
		(uint64_t)gt_peek_int(heap->peek, raw->address + layout->frame_block_count) - 1;
	uint64_t level = raw->address + layout->frame_blocks + last * BLOCK_BYTES + BLOCK_LEVEL;
	return last < MOST_BLOCKS ? MIN((uint64_t)gt_peek_int(heap->peek, level), MOST_VALUES) : 0;
}

uint64_t gt_python_coroutine_frame(const struct gt_python_heap *heap, uint64_t coroutine)
{
	uint64_t member = coroutine + heap->layout->coroutine_frame;
	if (!gt_python_is(heap, coroutine, "coroutine"))
		return 0;
	if (heap->layout->minor < 11)
		return gt_python_word(heap->peek, member);
	return gt_peek_number(heap->peek, member - STATE_BEFORE_FRAME, 1) == SUSPENDED ? member : 0;
}
