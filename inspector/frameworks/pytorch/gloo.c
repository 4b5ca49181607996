/* The queue of a Gloo backend, and the peers of its sends and receives. */
#include <pthread.h>

#include "common/freestanding/layout/containers.h"
#include "inspector/decode/cxx/stl.h"
#include "inspector/frameworks/pytorch/decoder.h"

/*
 * These members follow one another: contexts, threads, a flag to stop, the count of collectives,
 * the queue, one slot for each thread's work, a mutex, two conditions, and from 2.2 the count of
 * all works.
 */
enum {
	THREADS = 24,
	COUNTER = 52,
	QUEUE = 56,
	RUNNING = QUEUE + GT_DEQUE_SIZE,
	WORK_COUNTER = RUNNING + 24 + sizeof(pthread_mutex_t) + 2 * sizeof(pthread_cond_t),
};

enum {
	BACKEND_BYTES = 512,
	WORK_BYTES = 320,
	CONTEXT_BYTES = 160,
	PAIR_BYTES = 1024,
	MOST_WORKS = 1 << 16,
	FUNCTION_BYTES = 32,
};

static uint64_t find_contexts(const struct gt_torch_decoder *decoder, uint64_t backend)
{
	struct gt_vector contexts, threads, running;
	struct gt_deque queue;
	for (uint64_t at = backend; at < backend + BACKEND_BYTES; at += GT_WORD)
		if (gt_vector_read(decoder->peek, at, &contexts) &&
		    gt_vector_read(decoder->peek, at + THREADS, &threads) &&
		    gt_deque_read(decoder->peek, at + QUEUE, &queue) &&
		    gt_vector_read(decoder->peek, at + RUNNING, &running) &&
		    running.bytes == threads.bytes)
			return at;
	return 0;
}

/* A context has a transport, and that has one pair for each member but the process itself. */
static struct gt_vector find_pairs(const struct gt_torch_decoder *decoder, uint64_t context)
{
	uint64_t transport =
		gt_torch_word(decoder, gt_class_find_member(decoder->classes, context,
							    CONTEXT_BYTES, GT_TORCH_TRANSPORT));
	struct gt_vector pairs;
	for (uint64_t at = transport; transport && at < transport + CONTEXT_BYTES; at += GT_WORD)
		if (gt_vector_read(decoder->peek, at, &pairs) &&
		    gt_class_find_member(decoder->classes, pairs.first, pairs.bytes, GT_TORCH_PAIR))
			return pairs;
	return (struct gt_vector){ 0 };
}

int64_t gt_torch_gloo_size(const struct gt_torch_decoder *decoder, uint64_t backend)
{
	uint64_t first = gt_torch_word(decoder, find_contexts(decoder, backend));
	return (int64_t)(find_pairs(decoder, gt_torch_word(decoder, first)).bytes / GT_WORD);
}

/* An AsyncWork has {lists of outputs, one or two futures, a callback, its place among all works}.
 */
static void add_work(const struct gt_torch_decoder *decoder, struct gt_torch_backend *backend,
		     uint64_t address)
{
	if (gt_torch_kind_of(decoder, address) != GT_TORCH_WORK)
		return;
	struct gt_torch_work *work =
		gt_torch_add_work(backend, GT_ABSENT, gt_torch_work_op(decoder, backend, address));
	work->address = address;
	uint64_t future =
		gt_class_find_member(decoder->classes, address, WORK_BYTES, GT_TORCH_FUTURE);
	struct gt_vector lists, outputs;
	if (!future)
		return;
	if (gt_vector_read(decoder->peek, future - 3 * GT_WORD, &lists) &&
	    gt_vector_read(decoder->peek, lists.first, &outputs))
		work->shape = gt_torch_tensor_shape(decoder, gt_torch_word(decoder, outputs.first));
	if (gt_torch_kind_of(decoder, gt_torch_word(decoder, future + GT_WORD)) == GT_TORCH_FUTURE)
		future += GT_WORD;
	work->sequence = (int64_t)gt_torch_word(decoder, future + GT_WORD + FUNCTION_BYTES);
}

static int compare_works(const void *a, const void *b)
{
	int64_t left = (*(struct gt_torch_work *const *)a)->sequence,
		right = (*(struct gt_torch_work *const *)b)->sequence;
	return (left > right) - (left < right);
}

/* Sends and receives raise a work's number, and differ between ranks, so they are taken off. */
static bool renumber(struct gt_torch_backend *backend, int64_t all_works)
{
	int64_t transfers = all_works - backend->issued;
	gt_each(struct gt_torch_work, work, backend->pending)
		if (all_works < 1 || all_works > UINT32_MAX || work->sequence < 1 ||
		    work->sequence > all_works || work->sequence <= transfers)
			return false;
	gt_each(struct gt_torch_work, work, backend->pending)
		work->sequence -= transfers;
	backend->transfers = transfers > 0 && all_works <= UINT32_MAX ? transfers : 0;
	g_ptr_array_sort(backend->pending, compare_works);
	return true;
}

/* Without numbers the works are taken to be the latest, and the running ones have no order. */
static void number_by_position(struct gt_torch_backend *backend, unsigned running)
{
	for (unsigned i = 0; i < backend->pending->len; i++) {
		struct gt_torch_work *work = backend->pending->pdata[i];
		work->sequence = MAX(backend->issued - (backend->pending->len - 1 - i), 1);
	}
	const struct gt_torch_work *first = gt_at(backend->pending, 0);
	bool are_alike = true;
	for (unsigned i = 1; i < running; i++)
		are_alike =
			are_alike &&
			g_strcmp0(first->op,
				  ((struct gt_torch_work *)backend->pending->pdata[i])->op) == 0;
	for (unsigned i = 0; running > 1 && i < running; i++) {
		struct gt_torch_work *work = backend->pending->pdata[i];
		g_clear_pointer(&work->shape, g_free);
		if (!are_alike)
			g_clear_pointer(&work->op, g_free);
	}
}

void gt_torch_read_gloo(const struct gt_torch_decoder *decoder, struct gt_torch_backend *backend)
{
	uint64_t at = backend->contexts = find_contexts(decoder, backend->address);
	struct gt_vector slots;
	struct gt_deque queue;
	if (!at || !gt_vector_read(decoder->peek, at + RUNNING, &slots) ||
	    !gt_deque_read(decoder->peek, at + QUEUE, &queue))
		return;
	backend->issued = (int64_t)gt_peek_number(decoder->peek, at + COUNTER, sizeof(uint32_t));
	for (uint64_t i = 0; i < MIN(slots.bytes / GT_WORD, MOST_WORKS); i++)
		add_work(decoder, backend, gt_torch_word(decoder, slots.first + i * GT_WORD));
	unsigned running = backend->pending->len;
	for (uint64_t i = 0; i < MIN(gt_deque_bytes(&queue) / GT_WORD, MOST_WORKS); i++)
		add_work(decoder, backend,
			 gt_torch_word(decoder,
				       gt_deque_address(decoder->peek, &queue, i * GT_WORD)));
	if (!renumber(backend, (int64_t)gt_torch_word(decoder, at + WORK_COUNTER)))
		number_by_position(backend, running);
}

static bool queue_holds(const struct gt_peek *peek, uint64_t address, uint64_t buffer)
{
	struct gt_deque queue;
	uint64_t bytes = gt_deque_read(peek, address, &queue) ? gt_deque_bytes(&queue) : 0;
	for (uint64_t at = 0; at < MIN(bytes, MOST_WORKS); at += GT_WORD)
		if (gt_peek_word(peek, gt_deque_address(peek, &queue, at)) == buffer)
			return true;
	return false;
}

/* A pair keeps its pending sends and receives in hash tables, with a queue for each tag. */
static bool pair_holds(const struct gt_peek *peek, uint64_t pair, uint64_t buffer)
{
	for (uint64_t at = pair; pair && at < pair + PAIR_BYTES; at += GT_WORD) {
		g_autoptr(GArray) tags = gt_hash_table_read(peek, at);
		for (unsigned i = 0; tags && i < tags->len; i++)
			if (queue_holds(peek, gt_address_at(tags, i) + GT_WORD, buffer))
				return true;
	}
	return false;
}

int64_t gt_torch_gloo_peer(const struct gt_torch_decoder *decoder,
			   const struct gt_torch_backend *backend, uint64_t buffer)
{
	struct gt_vector contexts;
	gt_vector_read(decoder->peek, backend->contexts, &contexts);
	for (uint64_t at = 0; at < MIN(contexts.bytes, BACKEND_BYTES); at += 2 * GT_WORD) {
		struct gt_vector pairs =
			find_pairs(decoder, gt_torch_word(decoder, contexts.first + at));
		for (uint64_t rank = 0; rank < MIN(pairs.bytes / GT_WORD, backend->ranks->len);
		     rank++)
			if (pair_holds(decoder->peek,
				       gt_torch_word(decoder, pairs.first + rank * GT_WORD),
				       buffer))
				return (int64_t)rank;
	}
	return GT_ABSENT;
}
