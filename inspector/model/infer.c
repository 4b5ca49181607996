#include "inspector/model/infer.h"

#include "common/freestanding/glob.h"
#include "inspector/model/flow.h"
#include "inspector/model/python_waits.h"
#include "inspector/model/schema.h"

static bool is_control(const struct gt_node *node, unsigned slot)
{
	return gt_number_at(node->ports, slot) < 0;
}

bool gt_step_input_is_dead(const struct gt_step *step, const struct gt_node *node, unsigned slot)
{
	const struct gt_node *input = gt_step_input(step, node, slot);
	if (!input || input->state != GT_NODE_DONE)
		return input && input->state == GT_NODE_DEAD;
	// A switch in a loop may take the other branch next time, unless that was the loop's exit.
	if (input->loop && input->branch != 0)
		return false;
	return input->valueless || (input->branch != GT_ABSENT && !is_control(node, slot) &&
				    input->branch != gt_number_at(node->ports, slot));
}

static bool is_dead(const struct gt_step *step, const struct gt_node *node)
{
	bool needs_one = node->action == GT_ACTION_MERGE, any = false, all = true;
	for (unsigned slot = 0; slot < node->inputs->len; slot++) {
		bool lacks = gt_step_input_is_dead(step, node, slot);
		any |= lacks;
		all &= lacks || is_control(node, slot);
	}
	return needs_one ? any && all : any;
}

static bool is_ready(const struct gt_step *step, const struct gt_node *node)
{
	for (unsigned slot = 0; slot < node->inputs->len; slot++) {
		const struct gt_node *input = gt_step_input(step, node, slot);
		if (input && (!gt_node_is_over(input) || input->state == GT_NODE_FAILED))
			return false;
	}
	return true;
}

static bool settle(const struct gt_step *step, struct gt_node *node)
{
	if (node->state != GT_NODE_WAITING)
		return false;
	// A send runs even on a dead input, to tell its peer that there is no value.
	if (node->action != GT_ACTION_SEND && !node->runs_without_values && is_dead(step, node))
		node->state = GT_NODE_DEAD;
	else if (node->silent && is_ready(step, node))
		node->state = GT_NODE_DONE;
	return node->state != GT_NODE_WAITING;
}

/*
 * Marks the inputs of a started node as done, because the end of an asynchronous node may be
 * reported late. Some kinds of node can start before their inputs have values.
 */
static void finish_inputs(const struct gt_step *step, const struct gt_node *node)
{
	bool needs_values = node->action != GT_ACTION_SEND && node->action != GT_ACTION_RECEIVE &&
			    !node->runs_without_values;
	if (node->state == GT_NODE_WAITING || node->action == GT_ACTION_MERGE || node->loop)
		return;
	for (unsigned slot = 0; slot < node->inputs->len; slot++) {
		struct gt_node *input = gt_step_input(step, node, slot);
		if (input && !input->loop &&
		    (input->state == GT_NODE_RUNNING ||
		     (input->state == GT_NODE_WAITING && needs_values)))
			input->state = GT_NODE_DONE;
	}
}

/* A node is queued at most once at a time, or one with many inputs would be checked for each. */
static void settle_all(const struct gt_step *step)
{
	g_autoptr(GHashTable) consumers = gt_step_consumers(step);
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	g_ptr_array_extend(queue, step->nodes, NULL, NULL);
	gt_each(struct gt_node, node, queue) {
		g_hash_table_add(taken, node);
		if (!settle(step, node) || !g_hash_table_contains(consumers, node))
			continue;
		gt_each(struct gt_node, consumer, g_hash_table_lookup(consumers, node))
			if (g_hash_table_remove(taken, consumer))
				g_ptr_array_add(queue, consumer);
	}
}

static void infer_step(struct gt_step *step)
{
	if (step->graph == GT_ABSENT || step->outstanding != GT_ABSENT)
		return;
	gt_each(struct gt_node, node, step->nodes)
		finish_inputs(step, node);
	settle_all(step);
	step->outstanding = 0;
	gt_each(struct gt_node, node, step->nodes)
		step->outstanding += node->state == GT_NODE_RUNNING ||
				     (node->state == GT_NODE_WAITING && is_ready(step, node));
}

static void join_resource(struct gt_resource *to, struct gt_resource *from)
{
	to->holds = MAX(to->holds, from->holds);
	to->capacity = MAX(to->capacity, from->capacity);
	to->changes = MAX(to->changes, from->changes);
	to->giver = to->giver ? to->giver : g_steal_pointer(&from->giver);
	to->taker = to->taker ? to->taker : g_steal_pointer(&from->taker);
	gt_resource_record.free(from);
}

static void join_resources(struct gt_process *process)
{
	size_t count;
	g_autofree struct gt_resource **all = (void *)g_ptr_array_steal(process->resources, &count);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < count; i++) {
		struct gt_resource *first = g_hash_table_lookup(by_name, all[i]->name);
		if (first) {
			join_resource(first, all[i]);
		} else {
			g_hash_table_insert(by_name, all[i]->name, all[i]);
			g_ptr_array_add(process->resources, all[i]);
		}
	}
}

void gt_process_infer(struct gt_process *process)
{
	gt_each(struct gt_step, step, process->steps)
		infer_step(step);
	gt_each(struct gt_step, step, process->failed_steps)
		infer_step(step);
	join_resources(process);
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->object == GT_OBJECT_NONE) {
			thread->object = gt_thread_find_object(thread, NULL);
			thread->object_is_inferred = thread->object != GT_OBJECT_NONE;
		}
}
