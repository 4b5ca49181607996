#include "runtime/executor/resource.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/executor/registry.h"

struct ex_resource {
	struct ex_resource *next;
	const char *name;
	enum ex_resource_kind kind;
	uint32_t capacity;
	struct gt_rt_resource *trace;

	pthread_mutex_t lock;
	struct ex_op *waiters;	/**< Oldest first. */
	uint32_t holds;		/**< Elements, gradients, or 1 for a mutex that is taken. */
	uint64_t owner;		/**< The step that has the mutex. */
	struct ex_tensor value; /**< A variable, or an accumulator's sum. */
	uint32_t oldest;
	struct ex_tensor ring[];
};

enum gt_rt_resource_kind ex_resource_describe_kind(enum ex_resource_kind kind)
{
	return kind == EX_QUEUE ? GT_RT_QUEUE : kind == EX_MUTEX ? GT_RT_MUTEX : GT_RT_ACCUMULATOR;
}

bool ex_resources_add(struct ex_resource **list, const struct ex_resource_def *def,
		      struct ex_error *error)
{
	uint32_t slots = def->kind == EX_QUEUE ? def->capacity : 0;
	if (def->kind == EX_QUEUE && (slots == 0 || slots > UINT16_MAX))
		return ex_fail(error, "queue %s needs a capacity of 1 to 65535", def->name);
	if (ex_resources_find(*list, def->name, def->kind))
		return ex_fail(error, "there is already a resource called %s", def->name);
	struct ex_resource *resource = calloc(1, sizeof *resource + slots * sizeof *resource->ring);
	if (!resource)
		return ex_fail(error, "out of memory");

	resource->name = def->name;
	resource->kind = def->kind;
	resource->capacity = def->kind == EX_MUTEX ? 1 : slots;
	resource->value = def->value;
	pthread_mutex_init(&resource->lock, NULL);
	if (def->kind != EX_VARIABLE)
		resource->trace = gt_rt_resource_new(
			def->name, ex_resource_describe_kind(def->kind), resource->capacity);
	resource->next = *list;
	*list = resource;
	return true;
}

struct ex_resource *ex_resources_find(struct ex_resource *list, const char *name,
				      enum ex_resource_kind kind)
{
	while (list && (list->kind != kind || strcmp(list->name, name) != 0))
		list = list->next;
	return list;
}

void ex_resources_free(struct ex_resource *list)
{
	while (list) {
		struct ex_resource *resource = list;
		list = list->next;
		gt_rt_resource_free(resource->trace);
		pthread_mutex_destroy(&resource->lock);
		free(resource);
	}
}

/* ---- Attempts. Each runs under the lock, and changes nothing if it has to wait. ---- */

static uint32_t count_of(const struct ex_op *op)
{
	return op->def->count ? op->def->count : 1;
}

static enum ex_outcome try_queue(struct ex_resource *queue, struct ex_op *op)
{
	if (op->kernel->action == GT_RT_TAKE) {
		if (queue->holds == 0)
			return EX_PENDING;
		op->outputs[0] = queue->ring[queue->oldest];
		queue->oldest = (queue->oldest + 1) % queue->capacity;
		queue->holds--;
		return EX_DONE;
	}
	if (count_of(op) > queue->capacity)
		return ex_op_fail(op, "%u elements can never fit in %s", count_of(op), queue->name);
	if (count_of(op) > queue->capacity - queue->holds)
		return EX_PENDING;
	for (uint32_t i = 0; i < count_of(op); i++)
		queue->ring[(queue->oldest + queue->holds++) % queue->capacity] = *op->inputs[0];
	return EX_DONE;
}

static enum ex_outcome try_accumulator(struct ex_resource *accumulator, struct ex_op *op)
{
	if (op->kernel->action == GT_RT_TAKE) {
		if (accumulator->holds < count_of(op))
			return EX_PENDING;
		op->outputs[0] = accumulator->value;
		for (uint32_t i = 0; i < accumulator->value.count; i++)
			op->outputs[0].floats[i] /= (float)accumulator->holds;
		accumulator->holds = 0;
		return EX_DONE;
	}
	if (accumulator->holds == 0)
		accumulator->value = *op->inputs[0];
	else if (!ex_tensor_add(&accumulator->value, op->inputs[0]))
		return ex_op_fail(op, "the gradients in %s differ in length", accumulator->name);
	accumulator->holds++;
	return EX_DONE;
}

static enum ex_outcome try_mutex(struct ex_resource *mutex, struct ex_op *op)
{
	if (op->kernel->action == GT_RT_LOCK) {
		if (mutex->holds)
			return EX_PENDING;
		mutex->holds = 1;
		mutex->owner = op->step_id;
		return EX_DONE;
	}
	if (!mutex->holds || mutex->owner != op->step_id)
		return ex_op_fail(op, "this step does not hold %s", mutex->name);
	mutex->holds = 0;
	return EX_DONE;
}

static enum ex_outcome try_variable(struct ex_resource *variable, struct ex_op *op)
{
	if (op->inputs[0] && !ex_tensor_add(&variable->value, op->inputs[0]))
		return ex_op_fail(op, "%s has another type or length", variable->name);
	op->outputs[0] = variable->value;
	return EX_DONE;
}

static enum ex_outcome (*const attempts[])(struct ex_resource *, struct ex_op *) = {
	[EX_QUEUE] = try_queue,
	[EX_ACCUMULATOR] = try_accumulator,
	[EX_MUTEX] = try_mutex,
	[EX_VARIABLE] = try_variable,
};

/* ---- Waiting ---- */

// The link that points to @p op, or else the one at the end of the list.
static struct ex_op **find_waiter(struct ex_resource *resource, const struct ex_op *op)
{
	struct ex_op **link = &resource->waiters;
	while (*link && *link != op)
		link = &(*link)->next;
	return link;
}

static void serve_waiters(struct ex_resource *resource)
{
	for (struct ex_op **link = &resource->waiters; *link;) {
		struct ex_op *op = *link;
		enum ex_outcome outcome = attempts[resource->kind](resource, op);
		if (outcome == EX_PENDING) {
			link = &op->next;
			continue;
		}
		*link = op->next;
		op->finish(op, outcome);
		link = &resource->waiters; // What it took or gave may free an older waiter.
	}
	gt_rt_resource_level(resource->trace, resource->holds);
}

static enum ex_outcome use(struct ex_op *op)
{
	struct ex_resource *resource = op->resource;
	pthread_mutex_lock(&resource->lock);
	enum ex_outcome outcome = attempts[resource->kind](resource, op);
	if (outcome != EX_PENDING)
		serve_waiters(resource);
	else if (op->wait(op, resource->kind == EX_MUTEX ? 0 : count_of(op)))
		*find_waiter(resource, NULL) = op;
	else
		outcome = EX_FAILED;
	pthread_mutex_unlock(&resource->lock);
	return outcome;
}

static void stop_waiting(struct ex_op *op)
{
	struct ex_resource *resource = op->resource;
	pthread_mutex_lock(&resource->lock);
	struct ex_op **link = find_waiter(resource, op);
	if (*link) {
		*link = op->next;
		op->finish(op, EX_FAILED);
	}
	pthread_mutex_unlock(&resource->lock);
}

// A step that fails, or whose Unlock is dead, must not keep the mutex for ever.
static void release_mutex(struct ex_op *op)
{
	struct ex_resource *mutex = op->resource;
	pthread_mutex_lock(&mutex->lock);
	if (mutex->holds && mutex->owner == op->step_id) {
		mutex->holds = 0;
		serve_waiters(mutex);
	}
	pthread_mutex_unlock(&mutex->lock);
}

const struct ex_kernel ex_resource_kernels[] = {
	{ "Enqueue", "EnqueueOp", use, EX_ANY, .inputs = { EX_ANY }, .action = GT_RT_GIVE,
	  .resource = EX_QUEUE, .cancel = stop_waiting },
	{ "Dequeue", "DequeueOp", use, EX_ANY, .output_count = 1, .action = GT_RT_TAKE,
	  .resource = EX_QUEUE, .cancel = stop_waiting },
	{ "AccumulatorGive", "AccumulatorGiveOp<float>", use, EX_FLOAT, .inputs = { EX_ANY },
	  .action = GT_RT_GIVE, .resource = EX_ACCUMULATOR },
	{ "AccumulatorTake", "AccumulatorTakeOp<float>", use, EX_FLOAT, .output_count = 1,
	  .action = GT_RT_TAKE, .resource = EX_ACCUMULATOR, .cancel = stop_waiting },
	{ "Lock", "LockOp", use, EX_ANY, .action = GT_RT_LOCK, .resource = EX_MUTEX,
	  .cancel = stop_waiting, .release = release_mutex },
	{ "Unlock", "UnlockOp", use, EX_ANY, .action = GT_RT_UNLOCK, .resource = EX_MUTEX },
	{ "Read", "ReadOp", use, EX_ANY, .output_count = 1, .resource = EX_VARIABLE },
	{ "AssignAdd", "AssignAddOp", use, EX_ANY, .inputs = { EX_ANY }, .output_count = 1,
	  .resource = EX_VARIABLE },
	{ 0 },
};
