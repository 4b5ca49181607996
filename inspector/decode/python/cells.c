/* IPython gives each cell a made-up file name, and keeps a table from those to the cells' numbers.
 */
#include "inspector/decode/python/cells.h"

#include "common/freestanding/limits.h"

static uint64_t find_table(const struct gt_python_heap *heap, const GPtrArray *threads)
{
	gt_each(struct gt_python_thread, thread, threads) {
		const struct gt_raw_frame *frame = gt_python_find_frame(
			thread, "*/IPython/core/interactiveshell.py", "run_code");
		uint64_t shell = frame ? gt_raw_frame_variable(heap, frame, "self") : 0;
		if (shell)
			return gt_python_attribute(
				heap, gt_python_attribute(heap, shell, "compile"), "_filename_map");
	}
	return 0;
}

void gt_python_decode_cells(const struct gt_python_heap *heap, const GPtrArray *threads)
{
	g_autoptr(GArray) items = gt_python_items_new();
	gt_python_dict_items(heap, find_table(heap, threads), GT_MAX_MAP_ENTRIES, items);
	g_autoptr(GHashTable) cells = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (unsigned i = 0; i < items->len; i++) {
		char *file = gt_python_text(heap, gt_python_item_at(items, i)->key);
		if (file)
			g_hash_table_insert(cells, file,
					    GINT_TO_POINTER(gt_python_small_int(
						    heap, gt_python_item_at(items, i)->value)));
	}
	gt_each(struct gt_python_thread, thread, threads)
		gt_each(struct gt_python_frame, frame, thread->record->python)
			if (g_hash_table_contains(cells, frame->file))
				frame->cell =
					GPOINTER_TO_INT(g_hash_table_lookup(cells, frame->file));
}
