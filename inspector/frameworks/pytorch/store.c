/* The store through which the ranks meet. Its address is what makes them one cluster. */
#include "inspector/decode/store.h"
#include "common/freestanding/layout/containers.h"
#include "inspector/frameworks/pytorch/decoder.h"

enum {
	HOLDER_BYTES = 256,
	HEAD_BYTES = 64,
	MOST_WRAPPERS = 16,
};

/* Ranks whose store cannot be read are taken to be one cluster, unless a rank occurs twice. */
#define UNKNOWN_STORE "?"

static uint64_t inner_store(const struct gt_torch_decoder *decoder, uint64_t object)
{
	for (uint64_t at = object + GT_WORD; at < object + HOLDER_BYTES; at += GT_WORD) {
		int kind = gt_torch_kind_of(decoder, gt_torch_word(decoder, at));
		if (kind >= GT_TORCH_TCP_STORE && kind <= GT_TORCH_STORE_WRAPPER)
			return gt_torch_word(decoder, at);
	}
	return 0;
}

void gt_torch_find_store(struct gt_torch_decoder *decoder, uint64_t object)
{
	for (int i = 0; !decoder->store && object && i < MOST_WRAPPERS; i++) {
		int kind = gt_torch_kind_of(decoder, object);
		if (kind == GT_TORCH_TCP_STORE || kind == GT_TORCH_FILE_STORE)
			decoder->store = object;
		object = inner_store(decoder, object);
	}
}

/* Either kind of store has its host or its path as its first string. A port follows the host. */
void gt_torch_decode_store(const struct gt_torch_decoder *decoder)
{
	struct gt_string text;
	uint64_t store = decoder->store, at = store + 2 * GT_WORD;
	while (at < store + HEAD_BYTES && !gt_string_read(decoder->peek, at, &text))
		at += GT_WORD;
	struct gt_process *process = decoder->look->process;
	if (!store || at >= store + HEAD_BYTES)
		process->cluster = process->cluster ? process->cluster : g_strdup(UNKNOWN_STORE);
	else if (gt_torch_kind_of(decoder, store) == GT_TORCH_TCP_STORE)
		gt_store_decode_server(
			decoder->look, text.text,
			(int)gt_peek_number(decoder->peek, at + text.footprint, sizeof(uint16_t)));
	else
		gt_store_decode_file(decoder->look, text.text);
}
