/*
 * The object behind a wait, and how full it is. A level is reported only from the very object
 * that holds the kernel's context among its waiters, or the condition that its thread sleeps on.
 */
#include <stdlib.h>

#include "inspector/frameworks/tensorflow/decoder.h"
#include "inspector/model/schema.h"

#define OBJECT_REACH (40 * GT_WORD)

// An Attempt is {elements requested, done callback, context, ...}.
#define ATTEMPT_CONTEXT (GT_WORD + GT_TF_FUNCTION_SIZE)
// A queue has {capacity, InlinedVector of types, vector of shapes, name}.
#define CAPACITY_BEFORE_NAME (7 * GT_WORD)
// An accumulator has {count, global step, waiters}.
#define COUNT_BEFORE_WAITERS (2 * GT_WORD)

enum {
	TENSOR_SIZE = 32,
	PRIORITY_PAIR_SIZE = 40,
	TUPLE_SIZE = 24,
	MOST_ATTEMPT_BYTES = 16 << 20
};
enum {
	MOST_IDLE_NODES = 200000
};

static uint64_t find_deque(const struct gt_tf_decoder *decoder, uint64_t object,
			   struct gt_deque *ret)
{
	for (uint64_t at = object; at < object + OBJECT_REACH; at += GT_WORD)
		if (gt_deque_read(decoder->peek, at, ret))
			return at;
	return 0;
}

static uint64_t find_attempt(const struct gt_tf_decoder *decoder, uint64_t waiters,
			     const struct gt_tf_running_kernel *kernel)
{
	struct gt_deque deque;
	if (!gt_deque_read(decoder->peek, waiters, &deque))
		return 0;
	uint64_t size = MIN(gt_deque_bytes(&deque), MOST_ATTEMPT_BYTES);
	for (uint64_t offset = ATTEMPT_CONTEXT; offset < size; offset += GT_WORD) {
		uint64_t at = gt_deque_address(decoder->peek, &deque, offset);
		if (gt_tf_is_context_of(kernel, gt_tf_word(decoder, at)) &&
		    gt_tf_is_function(decoder, at - GT_TF_FUNCTION_SIZE))
			return at - ATTEMPT_CONTEXT;
	}
	return 0;
}

struct place {
	uint64_t object;
	uint64_t waiters; /**< An accumulator has one list; a queue has a second right after it. */
	uint64_t attempt;
	bool is_enqueue;
};

/* A barrier hands its waiters to a queue. */
static bool find_place(const struct gt_tf_decoder *decoder,
		       const struct gt_tf_running_kernel *kernel, struct place *ret)
{
	bool is_queue =
		gt_tf_op_of(gt_tf_running_node(kernel)->op)->resource != GT_RESOURCE_ACCUMULATOR;
	const GArray *objects = decoder->objects[is_queue ? GT_TF_QUEUE : GT_TF_ACCUMULATOR];
	for (unsigned i = 0; i < objects->len; i++) {
		struct gt_deque deque;
		ret->object = gt_tf_address_at(objects, i);
		ret->waiters = find_deque(decoder, ret->object, &deque);
		ret->attempt = find_attempt(decoder, ret->waiters, kernel);
		ret->is_enqueue = is_queue && ret->attempt;
		if (!ret->attempt && is_queue)
			ret->attempt = find_attempt(decoder, ret->waiters + GT_DEQUE_SIZE, kernel);
		if (ret->attempt)
			return true;
	}
	return false;
}

bool gt_tf_has_left_its_resource(const struct gt_tf_decoder *decoder,
				 const struct gt_tf_running_kernel *kernel)
{
	const struct gt_tf_op *op = gt_tf_op_of(gt_tf_running_node(kernel)->op);
	struct place place;
	return (op->action == GT_ACTION_TAKE || op->action == GT_ACTION_GIVE) &&
	       op->resource != GT_RESOURCE_STAGING_AREA && !find_place(decoder, kernel, &place);
}

static int64_t count_of(uint64_t bytes, uint64_t element_size)
{
	return bytes % element_size == 0 && bytes / element_size <= INT32_MAX
		       ? (int64_t)(bytes / element_size)
		       : GT_ABSENT;
}

/* After the waiters comes one container per component; all have the same length. */
static int64_t queue_length(struct gt_tf_decoder *decoder, uint64_t queue, uint64_t waiters)
{
	uint64_t first = gt_tf_word(decoder, waiters + 2 * GT_DEQUE_SIZE);
	const char *class = gt_class_of(decoder->classes, queue)->name;
	struct gt_deque deque;
	if (gt_deque_read(decoder->peek, first, &deque))
		return count_of(gt_deque_bytes(&deque), TENSOR_SIZE);
	uint64_t bytes = gt_tf_word(decoder, first + GT_WORD) - gt_tf_word(decoder, first);
	if (g_str_has_suffix(class, "RandomShuffleQueueE"))
		return count_of(bytes, TENSOR_SIZE);
	return g_str_has_suffix(class, "PriorityQueueE") ? count_of(bytes, PRIORITY_PAIR_SIZE)
							 : GT_ABSENT;
}

static void read_accumulator(const struct gt_tf_decoder *decoder, const struct place *place,
			     int64_t needs, struct gt_resource *found)
{
	struct gt_string name;
	int64_t count = gt_peek_int(decoder->peek, place->waiters - COUNT_BEFORE_WAITERS);
	found->holds = count >= 0 && count < needs ? count : GT_ABSENT;
	for (uint64_t at = place->object + 2 * GT_WORD; !found->name && at < place->waiters;
	     at += GT_WORD)
		if (gt_string_read(decoder->peek, at, &name) && name.text[0])
			found->name = gt_tf_resource_name(name.text);
}

/* Stale bytes in unused members can look like a string, but not with a capacity before it. */
static void read_queue(struct gt_tf_decoder *decoder, const struct place *place,
		       struct gt_resource *found)
{
	struct gt_string name;
	int64_t length = queue_length(decoder, place->object, place->waiters);
	for (uint64_t at = place->waiters - GT_WORD; at > place->object + CAPACITY_BEFORE_NAME;
	     at -= GT_WORD) {
		int64_t capacity = gt_peek_int(decoder->peek, at - CAPACITY_BEFORE_NAME);
		if (capacity > 0 && length <= capacity &&
		    gt_string_read(decoder->peek, at, &name) && name.text[0]) {
			found->name = gt_tf_resource_name(name.text);
			found->holds = length;
			found->capacity = capacity == INT32_MAX ? GT_ABSENT : capacity;
			return;
		}
	}
}

static void read_waited_object(struct gt_tf_decoder *decoder,
			       const struct gt_tf_running_kernel *kernel, struct gt_resource *found)
{
	struct place place;
	if (!find_place(decoder, kernel, &place))
		return;
	int64_t needs = gt_tf_running_node(kernel)->needs =
		gt_peek_int(decoder->peek, place.attempt);
	if (found->kind == GT_RESOURCE_ACCUMULATOR)
		read_accumulator(decoder, &place, needs, found);
	else
		read_queue(decoder, &place, found);
}

static void read_staging_area(struct gt_tf_decoder *decoder,
			      const struct gt_tf_running_kernel *kernel, struct gt_resource *found)
{
	const char *capacity = gt_node_attribute(gt_tf_running_node(kernel), "capacity");
	if (capacity && strtoll(capacity, NULL, 10) > 0)
		found->capacity = strtoll(capacity, NULL, 10);
	if (!kernel->sample)
		return;
	uint64_t futex = kernel->sample->syscall.argument[0] & ~(GT_WORD - 1);
	for (uint64_t object = futex; futex - object < OBJECT_REACH; object -= GT_WORD) {
		const struct gt_class *class = gt_class_of(decoder->classes, object);
		struct gt_deque deque;
		if (class->kind != GT_TF_RESOURCE)
			continue;
		if (g_str_has_suffix(class->name, "6BufferE") &&
		    find_deque(decoder, object, &deque))
			found->holds = count_of(gt_deque_bytes(&deque), TUPLE_SIZE);
		return;
	}
}

static void add_resource(struct gt_tf_decoder *decoder, const struct gt_tf_running_kernel *kernel)
{
	struct gt_node *node = gt_tf_running_node(kernel);
	struct gt_resource found = { .kind = gt_tf_op_of(node->op)->resource,
				     .holds = GT_ABSENT,
				     .capacity = GT_ABSENT };
	if (found.kind == GT_RESOURCE_STAGING_AREA)
		read_staging_area(decoder, kernel, &found);
	else if (found.kind != GT_RESOURCE_MUTEX)
		read_waited_object(decoder, kernel, &found);

	g_autofree char *own_name = found.name;
	if (!node->resource)
		node->resource =
			own_name ? g_strdup(own_name) : g_strdup_printf("of %s", node->name);
	struct gt_resource *resource = gt_process_resource(decoder->look->process, node->resource);
	if (!resource) {
		resource = gt_process_add_resource(decoder->look->process);
		resource->name = g_strdup(node->resource);
		resource->kind = found.kind;
	}
	resource->holds = MAX(resource->holds, found.holds);
	resource->capacity = MAX(resource->capacity, found.capacity);
}

static void note_users(const struct gt_process *process, const struct gt_step *graph)
{
	gt_each(struct gt_node, node, graph->nodes) {
		struct gt_resource *resource =
			node->resource ? gt_process_resource(process, node->resource) : NULL;
		if (resource && node->action == GT_ACTION_GIVE && !resource->giver)
			resource->giver = g_strdup(node->name);
		if (resource && node->action == GT_ACTION_TAKE && !resource->taker)
			resource->taker = g_strdup(node->name);
	}
}

static const struct gt_step *running_graph(const struct gt_tf_decoder *decoder, uint64_t executor)
{
	gt_each(struct gt_tf_run, run, decoder->runs)
		if (run->executor == executor)
			return run->step;
	return NULL;
}

/* Sessions keep the executor of every graph that they have run, so these tell who could help. */
static void find_users(struct gt_tf_decoder *decoder)
{
	const GArray *executors = decoder->objects[GT_TF_EXECUTOR];
	unsigned nodes = 0;
	for (unsigned i = 0; i < executors->len && nodes < MOST_IDLE_NODES; i++) {
		uint64_t executor = gt_tf_address_at(executors, i);
		const struct gt_step *graph = running_graph(decoder, executor);
		struct gt_step *idle = graph ? NULL : gt_tf_read_idle_graph(decoder, executor);
		if (graph || idle)
			note_users(decoder->look->process, graph ? graph : idle);
		nodes += idle ? idle->nodes->len : 0;
		gt_step_record.free(idle);
	}
}

void gt_tf_decode_resources(struct gt_tf_decoder *decoder)
{
	gt_each(struct gt_tf_run, run, decoder->runs)
		gt_each(struct gt_tf_running_kernel, kernel, run->kernels) {
			struct gt_node *node = gt_tf_running_node(kernel);
			struct place place;
			// Readers and custom ops wait in queues too.
			if (node->action == GT_ACTION_COMPUTE &&
			    find_place(decoder, kernel, &place))
				node->action = place.is_enqueue ? GT_ACTION_GIVE : GT_ACTION_TAKE;
			if (node->action == GT_ACTION_TAKE || node->action == GT_ACTION_GIVE ||
			    node->action == GT_ACTION_LOCK)
				add_resource(decoder, kernel);
		}
	if (decoder->look->process->resources->len)
		find_users(decoder);
}
