/*
 * The counts of ProcessGroupNCCL. Its watchdog keeps a list of the unfinished works, and a status
 * with the numbers of the last work that was enqueued and completed. The counts are used only if
 * the two agree.
 */
#include "common/freestanding/layout/containers.h"
#include "inspector/decode/cxx/stl.h"
#include "inspector/frameworks/pytorch/decoder.h"

enum {
	BACKEND_BYTES = 2048,
	WORK_BYTES = 448,
};

#define MOST_ELEMENTS (UINT64_C(1) << 40)

/* A status is {last enqueued, last started, last completed, the op of each of those}. */
struct status {
	int64_t enqueued, started, completed;
};

static bool read_status(const struct gt_peek *peek, uint64_t address, struct status *ret)
{
	struct gt_string op;
	if (!gt_peek_bytes(peek, address, ret, sizeof *ret) || ret->enqueued > UINT32_MAX ||
	    ret->completed < -1 || ret->completed > ret->enqueued || ret->started < -1 ||
	    ret->started > ret->enqueued || !gt_string_read(peek, address + sizeof *ret, &op))
		return false;
	// Sends and receives are numbered in a series of their own, which differs between ranks.
	if (ret->enqueued == -1)
		return !*op.text;
	return GT_MATCHES(op.text, "*ALL*", "*REDUCE*", "BROADCAST", "GATHER", "SCATTER",
			  "BARRIER");
}

/* The status is a member up to 2.4, and is pointed to from then on. */
static bool find_status(const struct gt_torch_decoder *decoder, uint64_t backend,
			struct status *ret)
{
	for (uint64_t at = backend; at < backend + BACKEND_BYTES; at += GT_WORD)
		if (read_status(decoder->peek, gt_torch_word(decoder, at), ret) ||
		    read_status(decoder->peek, at, ret))
			return true;
	return false;
}

/* The list of unfinished works comes before that of the finished ones. Either may be empty. */
static GArray *find_works(const struct gt_torch_decoder *decoder, uint64_t backend)
{
	for (uint64_t at = backend; at < backend + BACKEND_BYTES; at += GT_WORD) {
		g_autoptr(GArray) works = gt_list_read(decoder->peek, at);
		if (works && (!works->len ||
			      gt_torch_kind_of(decoder, gt_address_at(works, 0)) == GT_TORCH_WORK))
			return g_steal_pointer(&works);
	}
	return NULL;
}

/* A work has {when it was enqueued, its number, flags, how many elements it takes and gives}. */
static bool read_work(const struct gt_torch_decoder *decoder, struct gt_torch_work *work,
		      uint64_t address)
{
	struct {
		int64_t enqueued_ns, sequence;
		uint64_t flags, inputs, outputs;
	} facts;
	for (uint64_t at = address; at < address + WORK_BYTES; at += GT_WORD) {
		if (!gt_peek_bytes(decoder->peek, at, &facts, sizeof facts) ||
		    facts.sequence != work->sequence || facts.enqueued_ns < GT_SECOND ||
		    facts.inputs > MOST_ELEMENTS || facts.outputs > MOST_ELEMENTS)
			continue;
		int64_t age_ns = gt_now_ns() - facts.enqueued_ns;
		work->age_ns = decoder->look->target->core || age_ns < 0 ? GT_ABSENT : age_ns;
		work->shape = gt_torch_shape_text(UINT64_MAX, &facts.inputs, 1);
		return true;
	}
	return false;
}

void gt_torch_read_nccl(const struct gt_torch_decoder *decoder, struct gt_torch_backend *backend)
{
	struct status status;
	g_autoptr(GArray) works = find_works(decoder, backend->address);
	if (!works || !find_status(decoder, backend->address, &status))
		return;
	int64_t issued = MAX(status.enqueued, 0), completed = MAX(status.completed, 0);
	bool is_confirmed = issued - completed == works->len;
	for (unsigned i = 0; is_confirmed && i < works->len; i++) {
		const char *op = gt_torch_work_op(decoder, backend, gt_address_at(works, i));
		is_confirmed = !GT_MATCHES(op, "send", "recv") &&
			       read_work(decoder, gt_torch_add_work(backend, completed + 1 + i, op),
					 gt_address_at(works, i));
	}
	if (is_confirmed)
		backend->issued = issued;
	else
		g_ptr_array_set_size(backend->pending, 0);
}
