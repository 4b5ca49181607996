#include "runtime/executor/step.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/executor/pool.h"

struct slot {
	struct ex_op op; /**< First, so that a kernel's op leads back to its slot. */
	struct ex_step *step;
	uint32_t index;
	uint32_t pending; /**< Inputs that it still waits for. */
	enum ex_outcome outcome;
	struct ex_job job;
};

struct ex_step {
	struct ex_step_def def;
	struct gt_rt_step *trace;
	atomic_bool failed;
	struct ex_error error; /**< Written once, under the lock, before `failed` is set. */
	/** Also guards `active`, and each slot's inputs and pending count. */
	pthread_mutex_t lock;
	uint32_t active; /**< Nodes that are ready, running or waiting. */
	struct slot slots[];
};

static void run_from(void *data);

static void schedule(struct slot *slot, void (*run)(void *))
{
	slot->job = (struct ex_job){ .run = run, .data = slot };
	ex_pool_submit(slot->step->def.graph->device->pool, &slot->job);
}

static void end_step(struct ex_step *step)
{
	for (uint32_t i = 0; i < step->def.graph->node_count; i++) {
		struct ex_op *op = &step->slots[i].op;
		if (op->kernel->release)
			op->kernel->release(op);
	}
	if (atomic_load(&step->failed)) {
		struct gt_rt_error report = ex_error_describe(&step->error);
		gt_rt_step_end(step->trace, &report);
	} else {
		gt_rt_step_end(step->trace, NULL);
	}
	step->def.ended(step->def.data);
}

/* ---- From a node to its consumers ---- */

static bool edge_is_dead(const struct ex_op *producer, const struct ex_edge *edge)
{
	if (edge->port != GT_RT_CONTROL)
		return producer->outputs[edge->port].type == EX_NONE;
	return producer->dead ||
	       (producer->kernel->action == GT_RT_RECEIVE && producer->outputs[0].type == EX_NONE);
}

// Returns whether this input makes the consumer ready.
static bool pass_value(const struct ex_op *producer, const struct ex_edge *edge, struct slot *to)
{
	bool dead = edge_is_dead(producer, edge);
	if (to->op.kernel->action != GT_RT_MERGE) {
		if (edge->port != GT_RT_CONTROL)
			to->op.inputs[edge->position] = &producer->outputs[edge->port];
		to->op.dead |= dead;
		return --to->pending == 0;
	}
	// A Merge runs on its first live input, and is dead if there is none.
	if (to->pending == 0)
		return false;
	to->pending = dead ? to->pending - 1 : 0;
	to->op.inputs[0] = &producer->outputs[edge->port];
	to->op.dead = dead;
	return to->pending == 0;
}

// Returns one consumer that became ready, for this thread to run. The pool gets the others.
static struct slot *wake_consumers(struct slot *slot)
{
	struct ex_step *step = slot->step;
	struct slot *kept = NULL;
	for (const struct ex_edge *edge = step->def.graph->nodes[slot->index].consumers; edge;
	     edge = edge->next) {
		struct slot *consumer = &step->slots[edge->to];
		if (!pass_value(&slot->op, edge, consumer))
			continue;
		// FAULT: the bug of an executor that loses a wake-up.
		const char *victim = step->def.fault_lose_wakeup;
		if (victim && strcmp(victim, consumer->op.def->name) == 0)
			continue;
		step->active++;
		if (kept)
			schedule(kept, run_from);
		kept = consumer;
	}
	return kept;
}

// Returns the node to run next, if any. Otherwise the step may be gone.
static struct slot *retire(struct slot *slot)
{
	struct ex_step *step = slot->step;
	if (slot->outcome == EX_FAILED) {
		if (!slot->op.error.message[0])
			(void)ex_op_fail(&slot->op, "%s failed", slot->op.def->name);
		ex_step_cancel(step, &slot->op.error);
	}
	pthread_mutex_lock(&step->lock);
	struct slot *next = atomic_load(&step->failed) ? NULL : wake_consumers(slot);
	bool was_last = --step->active == 0;
	pthread_mutex_unlock(&step->lock);
	if (was_last)
		end_step(step);
	return next;
}

/* ---- Running a node ---- */

static void end_node(struct slot *slot, enum ex_outcome outcome)
{
	struct gt_rt_step *trace = slot->step->trace;
	slot->outcome = outcome;
	if (outcome == EX_FAILED) {
		gt_rt_node_fail(trace, slot->index);
		return;
	}
	enum gt_rt_action action = slot->op.kernel->action;
	for (uint32_t port = 0; port < EX_MAX_OUTPUTS; port++) {
		if ((action == GT_RT_SWITCH || action == GT_RT_RECEIVE) &&
		    slot->op.outputs[port].type != EX_NONE)
			gt_rt_node_output(trace, slot->index, port);
	}
	gt_rt_node_end(trace, slot->index);
}

static enum ex_outcome run_kernel(struct ex_op *op)
{
	for (uint32_t i = 0; !op->dead && i < EX_MAX_INPUTS && op->inputs[i]; i++) {
		enum ex_type type = op->kernel->inputs[i];
		type = type == EX_ANY ? op->def->type : type;
		if (op->inputs[i]->type != type)
			return ex_op_fail(op, "input %u of %s is %s, not %s", i, op->def->name,
					  ex_type_name(op->inputs[i]->type), ex_type_name(type));
	}
	return op->kernel->run(op);
}

static void run_from(void *data)
{
	for (struct slot *slot = data; slot; slot = retire(slot)) {
		// A Send runs even when it is dead, for its Recv would wait for ever.
		if (atomic_load(&slot->step->failed) ||
		    (slot->op.dead && slot->op.kernel->action != GT_RT_SEND))
			continue;
		gt_rt_node_begin(slot->step->trace, slot->index);
		enum ex_outcome outcome = run_kernel(&slot->op);
		if (outcome == EX_PENDING)
			return; // The slot now belongs to whoever finishes it.
		end_node(slot, outcome);
	}
}

static bool wait_op(struct ex_op *op, uint32_t needs)
{
	struct slot *slot = (struct slot *)op;
	if (atomic_load(&slot->step->failed))
		return false;
	gt_rt_node_wait(slot->step->trace, slot->index, needs);
	return true;
}

static void run_after(void *data)
{
	run_from(retire(data));
}

// The pool does the rest, so that the caller may hold locks.
static void finish_op(struct ex_op *op, enum ex_outcome outcome)
{
	end_node((struct slot *)op, outcome);
	schedule((struct slot *)op, run_after);
}

/* ---- The step ---- */

struct ex_step *ex_step_new(const struct ex_step_def *def)
{
	struct ex_step *step =
		calloc(1, sizeof *step + def->graph->node_count * sizeof(struct slot));
	if (!step)
		return NULL;
	step->def = *def;
	pthread_mutex_init(&step->lock, NULL);
	for (uint32_t i = 0; i < def->graph->node_count; i++) {
		const struct ex_node *node = &def->graph->nodes[i];
		bool is_fed = node->def.index < def->argument_count;
		step->slots[i] = (struct slot){
			.op.def = &node->def,
			.op.kernel = node->kernel,
			.op.step_id = def->id,
			.op.argument = is_fed ? &def->arguments[node->def.index] : NULL,
			.op.resource = node->resource,
			.op.rendezvous = def->rendezvous,
			.op.wait = wait_op,
			.op.finish = finish_op,
			.step = step,
			.index = i,
			.pending = node->input_count,
			.outcome = EX_PENDING,
		};
	}
	return step;
}

void ex_step_free(struct ex_step *step)
{
	if (step)
		pthread_mutex_destroy(&step->lock);
	free(step);
}

void ex_step_start(struct ex_step *step)
{
	// The lock keeps the first nodes from ending the step before the last one is counted.
	pthread_mutex_lock(&step->lock);
	step->trace = gt_rt_step_begin(&(struct gt_rt_step_opts){
		.size = sizeof(struct gt_rt_step_opts),
		.graph = step->def.graph->trace,
		.id = step->def.id,
	});
	for (uint32_t i = 0; i < step->def.graph->node_count; i++) {
		if (step->slots[i].pending == 0) {
			step->active++;
			schedule(&step->slots[i], run_from);
		}
	}
	pthread_mutex_unlock(&step->lock);
}

void ex_step_cancel(struct ex_step *step, const struct ex_error *error)
{
	pthread_mutex_lock(&step->lock);
	bool is_first = !atomic_load(&step->failed);
	if (is_first) {
		step->error = *error;
		atomic_store(&step->failed, true);
	}
	pthread_mutex_unlock(&step->lock);
	for (uint32_t i = 0; is_first && i < step->def.graph->node_count; i++) {
		struct ex_op *op = &step->slots[i].op;
		if (op->kernel->cancel)
			op->kernel->cancel(op);
	}
}

bool ex_step_failed(struct ex_step *step, struct ex_error *error)
{
	bool failed = atomic_load(&step->failed);
	if (failed)
		*error = step->error;
	return failed;
}

bool ex_step_result(const struct ex_step *step, uint32_t index, struct ex_tensor *ret,
		    struct ex_error *error)
{
	for (uint32_t i = 0; i < step->def.graph->node_count; i++) {
		const struct ex_op *op = &step->slots[i].op;
		if (op->kernel->action != GT_RT_OUTPUT || op->def->index != index)
			continue;
		if (op->outputs[0].type == EX_NONE) {
			ex_error_set(error, GT_RT_ERROR_VALUE_MISSING, op->def->name,
				     "Retval[%u] does not have value", index);
			return false;
		}
		*ret = op->outputs[0];
		return true;
	}
	return ex_fail(error, "%s has no Retval[%u]", step->def.graph->label, index);
}
