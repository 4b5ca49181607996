/* The few private variables that are found by their symbols. A stripped build has none of them. */
#include "common/base/text.h"
#include "common/elf/symbols.h"
#include "common/freestanding/layout/containers.h"
#include "inspector/decode/cxx/stl.h"
#include "inspector/frameworks/pytorch/decoder.h"

enum {
	LARGEST_VARIABLE = 64
};

struct search {
	struct gt_torch_decoder *decoder;
	uint64_t bias;
	int64_t backward_passes;
};

/* From 2.16, a hash table gives each backend a recorder by its name. */
static void add_registered_recorders(struct gt_torch_decoder *decoder, uint64_t registry)
{
	g_autoptr(GArray) entries = gt_hash_table_read(decoder->peek, registry);
	struct gt_string backend;
	for (unsigned i = 0; entries && i < entries->len; i++)
		if (gt_string_read(decoder->peek, gt_address_at(entries, i), &backend))
			gt_address_add(decoder->recorders,
				       gt_torch_word(decoder, gt_address_at(entries, i) +
								      backend.footprint));
}

static void visit(const char *symbol, uint64_t value, void *data)
{
	struct search *search = data;
	struct gt_torch_decoder *decoder = search->decoder;
	uint64_t address = value + search->bias;
	if (GT_MATCHES(symbol, "_ZN5torch8autograd*13graph_task_idE"))
		search->backward_passes =
			MAX(search->backward_passes,
			    (int64_t)(gt_torch_word(decoder, address) & UINT32_MAX));
	else if (GT_MATCHES(symbol, "_ZZN4c10d14FlightRecorder*3getEvE8instance",
			    "_ZZN4c10d15NCCLTraceBuffer3getEvE8instance"))
		gt_address_add(decoder->recorders, gt_torch_word(decoder, address));
	else if (GT_MATCHES(symbol, "_ZZN4c10d17getFlightRecorder*8registry"))
		add_registered_recorders(decoder, address);
}

int64_t gt_torch_read_globals(struct gt_torch_decoder *decoder)
{
	struct search search = { decoder, .backward_passes = GT_ABSENT };
	bool has_nccl = false;
	gt_each(struct gt_torch_backend, backend, decoder->backends)
		has_nccl |= gt_torch_kind_of(decoder, backend->address) == GT_TORCH_NCCL;
	gt_each(struct gt_image, image, decoder->images) {
		const char *name = gt_text_basename(image->path);
		bool is_wanted =
			GT_MATCHES(name, "libtorch_cpu.so*") ||
			(has_nccl && GT_MATCHES(name, "libtorch_cuda.so*", "libtorch_hip.so*"));
		if (!is_wanted || !gt_image_elf(decoder->look->target, image))
			continue;
		search.bias = image->bias;
		gt_symbols_visit_variables(gt_image_symbols(decoder->look->target, image),
					   LARGEST_VARIABLE, visit, &search);
	}
	return search.backward_passes;
}
