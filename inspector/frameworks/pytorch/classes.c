/* The classes of PyTorch and Gloo that the decoder knows, their simplest members, and the record of
 * a work. */
#include <pthread.h>

#include "inspector/frameworks/pytorch/decoder.h"

const struct gt_class_row gt_torch_classes[] = {
	{ "N4c10d16ProcessGroupGlooE", GT_TORCH_GLOO },
	{ "N4c10d*16ProcessGroupNCCLE", GT_TORCH_NCCL },
	{ "N4c10d19ProcessGroupWrapperE", GT_TORCH_BACKEND_WRAPPER },
	{ "N4c10d7BackendE", GT_TORCH_OTHER_BACKEND },
	{ "N4c10d12ProcessGroupE", GT_TORCH_PROCESS_GROUP },
	{ "N4c10d7Backend7OptionsE", GT_TORCH_OPTIONS },
	{ "N4c10d16ProcessGroupGloo8SendWorkE", GT_TORCH_SEND_WORK },
	{ "N4c10d16ProcessGroupGloo8RecvWorkE", GT_TORCH_RECEIVE_WORK },
	{ "N4c10d4WorkE", GT_TORCH_WORK },
	{ "N3c106ivalue6FutureE", GT_TORCH_FUTURE },
	{ "N3c1010TensorImplE", GT_TORCH_TENSOR },
	{ "N4c10d8TCPStoreE", GT_TORCH_TCP_STORE },
	{ "N4c10d9FileStoreE", GT_TORCH_FILE_STORE },
	{ "N4c10d11PrefixStoreE", GT_TORCH_STORE_WRAPPER },
	{ "N4c10d16ProcessGroupGloo9GlooStoreE", GT_TORCH_STORE_WRAPPER },
	{ "N4gloo9transport7ContextE", GT_TORCH_TRANSPORT },
	{ "N4gloo9transport4PairE", GT_TORCH_PAIR },
	{ "N4gloo9transport13UnboundBufferE", GT_TORCH_BUFFER },
	{ "St*_Sp_counted_*N4c10d7ReducerE*", GT_TORCH_REDUCER_HOLDER },
	{ 0 },
};

enum {
	INLINE_DIMENSIONS = 5,
	FIRST_SIZES_OFFSET = 48,
	LAST_SIZES_OFFSET = 96,
};

struct sizes {
	uint64_t dimensions, sizes[INLINE_DIMENSIONS], strides[INLINE_DIMENSIONS], offset, count;
	uint16_t type;
};

static bool multiply_to_count(const struct sizes *tensor)
{
	uint64_t product = 1;
	for (uint64_t i = 0; i < MIN(tensor->dimensions, INLINE_DIMENSIONS); i++)
		product *= tensor->sizes[i];
	return tensor->dimensions <= INLINE_DIMENSIONS && product && product == tensor->count;
}

char *gt_torch_shape_text(uint64_t type, const uint64_t *sizes, uint64_t dimensions)
{
	static const char *const types[] = { "u8",   "i8",   "i16",	   "i32", "i64",
					     "f16",  "f32",  "f64",	   "c32", "c64",
					     "c128", "bool", [15] = "bf16" };
	GString *text = g_string_append_c(
		g_string_new(type < G_N_ELEMENTS(types) ? types[type] : NULL), '[');
	for (uint64_t i = 0; i < dimensions; i++)
		g_string_append_printf(text, "%s%" PRIu64, i ? ", " : "", sizes[i]);
	return g_string_free(g_string_append_c(text, ']'), FALSE);
}

char *gt_torch_tensor_shape(const struct gt_torch_decoder *decoder, uint64_t address)
{
	struct sizes tensor;
	if (gt_torch_kind_of(decoder, address) != GT_TORCH_TENSOR)
		return NULL;
	for (uint64_t at = FIRST_SIZES_OFFSET; at <= LAST_SIZES_OFFSET; at += GT_WORD)
		if (gt_peek_bytes(decoder->peek, address + at, &tensor, sizeof tensor) &&
		    multiply_to_count(&tensor) && tensor.type <= UINT8_MAX)
			return gt_torch_shape_text(tensor.type, tensor.sizes, tensor.dimensions);
	return NULL;
}

/* Gloo has a class for each op, and before 2.2 that is all that tells them apart. */
static const char *op_of_class(const char *name)
{
	static const char *const ops[][2] = {
		{ "*Async*Allreduce*", "all_reduce" },
		{ "*Async*Allgather*", "all_gather" },
		{ "*Async*Alltoall*", "all_to_all" },
		{ "*Async*ReduceScatter*", "reduce_scatter" },
		{ "*Async*Broadcast*", "broadcast" },
		{ "*Async*Barrier*", "barrier" },
		{ "*Async*Reduce*", "reduce" },
		{ "*Async*Gather*", "gather" },
		{ "*Async*Scatter*", "scatter" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(ops); i++)
		if (GT_MATCHES(name, ops[i][0]))
			return ops[i][1];
	return NULL;
}

const char *gt_torch_work_op(const struct gt_torch_decoder *decoder,
			     const struct gt_torch_backend *backend, uint64_t work)
{
	// In the order of c10d::OpType.
	static const char *const ops[] = {
		"broadcast",  "all_reduce",	"all_reduce", "reduce",	    "all_gather",
		"all_gather", "all_gather",	"gather",     "scatter",    "reduce_scatter",
		"all_to_all", "all_to_all",	"send",	      "recv",	    "recv",
		"barrier",    "reduce_scatter", NULL,	      "all_reduce", "reduce_scatter",
		"all_gather",
	};
	const char *op = op_of_class(gt_class_of(decoder->classes, work)->name);
	if (op)
		return op;
	// A Work is {vptr, two reference counts, mutex, condition, completed, exception, rank, op}.
	// In later versions the counts share a word. A copy of a work has none, but its backend
	// has.
	uint64_t header = gt_torch_word(decoder, backend->address + GT_WORD) >> 32 ? 2 * GT_WORD
										   : 3 * GT_WORD;
	uint64_t type =
		gt_peek_number(decoder->peek,
			       work + header + sizeof(pthread_mutex_t) + sizeof(pthread_cond_t) +
				       2 * GT_WORD + sizeof(int32_t),
			       1);
	return type < G_N_ELEMENTS(ops) ? ops[type] : NULL;
}

struct gt_torch_work *gt_torch_add_work(struct gt_torch_backend *backend, int64_t sequence,
					const char *op)
{
	struct gt_torch_work work = { .sequence = sequence,
				      .op = g_strdup(op),
				      .age_ns = GT_ABSENT };
	g_ptr_array_add(backend->pending, g_memdup2(&work, sizeof work));
	return backend->pending->pdata[backend->pending->len - 1];
}

void gt_torch_work_free(void *work)
{
	g_free(((struct gt_torch_work *)work)->op);
	g_free(((struct gt_torch_work *)work)->shape);
	g_free(work);
}
