/* Finding TensorFlow's objects in the heap. */
#include "inspector/decode/cxx/object_scan.h"
#include "inspector/frameworks/tensorflow/decoder.h"

static void visit_function(struct gt_object_scan *scan, uint64_t address, const uint64_t *function)
{
	struct gt_tf_decoder *decoder = scan->data;
	// ExecutorState: {done callback, count of outstanding ops, a mutex that is seldom held}.
	if (function[4] - 1 < GT_MAX_GRAPH_NODES && (uint32_t)function[5] == 0)
		gt_object_scan_keep(scan, decoder->done_callbacks, address);
	// Params: two functions that count deferred ops, both bound to the same ExecutorState.
	if (function[0] == function[4] && gt_object_scan_is_code(scan, function[6]) &&
	    gt_object_scan_is_code(scan, function[7]))
		gt_object_scan_keep(scan, decoder->params_tails, address);
}

/* A buffer is {vptr, references, data, allocator, element count}. A freed one has no references. */
static void skip_tensor(struct gt_scan *scan, uint64_t element_bytes, const uint64_t *buffer)
{
	if (buffer[1] - 1 < INT32_MAX && buffer[4] >> 48 == 0)
		gt_scan_note_buffer(scan, buffer[2], buffer[4] * element_bytes);
}

static void visit_object(struct gt_object_scan *scan, const struct gt_class *class,
			 uint64_t address, const uint64_t *words)
{
	struct gt_tf_decoder *decoder = scan->data;
	int kind = class->kind;
	if (kind == GT_TF_EXECUTOR || kind == GT_TF_QUEUE || kind == GT_TF_ACCUMULATOR ||
	    kind == GT_TF_SERVER_DEF || kind == GT_TF_LOCAL_DEVICE || kind == GT_TF_KERNEL_DEF ||
	    kind == GT_TF_COLLECTIVE_PARAMS || kind == GT_TF_COMMUNICATOR)
		gt_object_scan_keep(scan, decoder->objects[kind], address);
	else if (kind == GT_TF_BUFFER && class->detail)
		skip_tensor(scan->pass, class->detail, words);
}

bool gt_tf_scan_heap(struct gt_tf_decoder *decoder, GError **error)
{
	// The probe puts a done callback of its own in front of each step's.
	g_autoptr(GPtrArray) images = g_ptr_array_copy(decoder->images, NULL, NULL);
	gt_each(struct gt_image, image, decoder->target->images)
		if (GT_MATCHES(image->path, "*/libgraphtop-probe*"))
			g_ptr_array_add(images, image);
	struct gt_object_scan scan = { decoder->look, decoder->classes, visit_object,
				       visit_function, decoder };
	bool is_whole = gt_object_scan_run(&scan, images, error);
	for (int kind = 0; kind < GT_TF_KINDS; kind++)
		gt_addresses_sort(decoder->objects[kind]);
	gt_addresses_sort(decoder->done_callbacks);
	gt_addresses_sort(decoder->params_tails);
	return is_whole;
}

static void check_runner(struct gt_scan *scan, uint64_t address, const uint64_t *word, void *data)
{
	struct gt_tf_decoder *decoder = data;
	(void)scan;
	gt_each(struct gt_tf_run, run, decoder->runs)
		if (*word == run->runner && decoder->params_tails->len < GT_MAX_HEAP_HITS)
			g_array_append_val(decoder->params_tails, address);
}

void gt_tf_find_params_by_runner(struct gt_tf_decoder *decoder)
{
	uint64_t low = UINT64_MAX, high = 0;
	gt_each(struct gt_tf_run, run, decoder->runs) {
		low = MIN(low, run->runner);
		high = MAX(high, run->runner);
	}
	// If this fails, the runs have fewer kernels than they count, and that is reported.
	gt_look_scan(decoder->look, low, high + 1, check_runner, decoder, NULL);
	gt_addresses_sort(decoder->params_tails);
}
