/*
 * Python's objects, frames and code in a target's memory, in the layout of each version. The input
 * starts with the version and the address of each. Built for 32 bits, this reads a 32-bit Python.
 */
#include "inspector/decode/python/code.h"
#include "inspector/decode/python/references.h"
#include "tests/fuzz/fuzz.h"

enum {
	MOST_ITEMS = 16
};

struct roots {
	uint32_t minor, thread_state, frame, code, offset, object;
};

static bool read_object(const struct gt_python_heap *heap, uint64_t object, GArray *items)
{
	g_autofree char *text = gt_python_text(heap, object);
	g_assert(!text || g_utf8_validate(text, -1, NULL));
	g_free(gt_python_bytes(heap, object, UINT64_MAX, &(size_t){ 0 }));
	gt_python_small_int(heap, object);
	gt_python_list_item(heap, object, gt_python_length(heap, object, MOST_ITEMS));
	gt_python_coroutine_frame(heap, object);
	gt_python_dict_items(heap, object, MOST_ITEMS, items);
	gt_python_attributes(heap, object, items);
	return gt_python_type_of(heap, object);
}

static void read_frame(const struct gt_python_heap *heap, const struct gt_raw_frame *raw,
		       GArray *items)
{
	gt_raw_frame_digest(heap, raw);
	gt_raw_frame_variables(heap, raw, items);
	gt_raw_frame_value(heap, raw, gt_raw_frame_kept_values(heap, raw));
}

bool fuzz(struct input input)
{
	const struct gt_peek peek = { input_as_memory, &input };
	struct roots roots;
	if (!gt_peek_bytes(&peek, INPUT_ADDRESS, &roots, sizeof roots) ||
	    !gt_python_layout((uint8_t)roots.minor))
		return false;
	struct gt_python_heap heap;
	gt_python_heap_init(&heap, &peek, gt_python_layout((uint8_t)roots.minor));

	g_autoptr(GArray) items = gt_python_items_new();
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct gt_raw_frame));
	struct gt_raw_frame frame = gt_raw_frame_read(&heap, roots.frame);
	g_array_append_val(frames, frame);
	gt_raw_frames_read(&heap, roots.thread_state, frames);
	for (unsigned i = 0; i < MIN(frames->len, MOST_ITEMS); i++)
		read_frame(&heap, gt_raw_frame_at(frames, i), items);
	gt_python_line(&heap, roots.code, (int32_t)roots.offset);
	gt_python_is_in_polling_loop(&heap, roots.code, (int32_t)roots.offset);
	gt_python_handler_depth(&heap, roots.code, (int32_t)roots.offset);

	bool is_object = read_object(&heap, roots.object, items);
	for (unsigned i = 0; i < MIN(items->len, MOST_ITEMS); i++)
		read_object(&heap, gt_python_item_at(items, i)->value, items);
	g_autoptr(gt_references) references = gt_references_new(&heap);
	gt_reachable_free(gt_reachable_from_callable(references, roots.object));
	gt_python_heap_clear(&heap);
	return is_object;
}
