#include "ui/graphtop/panes/view_model.h"

#include <string.h>

#include "inspector/analyze/explain/chain.h"
#include "inspector/analyze/rules/errors.h"
#include "ui/graphtop/view/frames.h"

uint64_t gt_key_mix(uint64_t key, uint64_t value)
{
	key = (key ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return key ^ key >> 29;
}

uint64_t gt_key_of_process(const struct gt_process *process)
{
	return gt_key_mix(g_str_hash(process->host), (uint64_t)process->pid);
}

/*
 * The key comes from the step's graph and not its id, so that a selected node stays selected from
 * step to step.
 */
static uint64_t key_of_step(const struct gt_process *process, const struct gt_step *step,
			    unsigned flags, GHashTable *taken)
{
	const struct gt_node *last = gt_at(step->nodes, (int64_t)step->nodes->len - 1);
	uint64_t key = gt_key_mix(gt_key_of_process(process), flags & GT_NODE_IS_PAST);
	key = gt_key_mix(key,
			 step->graph != GT_ABSENT
				 ? (uint64_t)step->graph
				 : gt_key_mix(step->nodes->len, last ? g_str_hash(last->name) : 0));
	while (!g_hash_table_add(taken, GSIZE_TO_POINTER(key)))
		key = gt_key_mix(key, 1);
	return key;
}

static void facts_free(void *data)
{
	struct gt_step_facts *facts = data;
	g_array_unref(facts->last_waiting);
	g_array_unref(facts->last_finished);
	g_free(facts);
}

static void find_last_nodes(struct gt_step_facts *facts, const struct gt_step *step)
{
	g_autofree bool *feeds_same_state = g_new0(bool, step->nodes->len);
	gt_each(struct gt_node, node, step->nodes)
		for (unsigned slot = 0; slot < node->inputs->len; slot++) {
			int64_t index = gt_number_at(node->inputs, slot);
			const struct gt_node *input = gt_at(step->nodes, index);
			if (input && node->state != GT_NODE_RUNNING &&
			    gt_node_is_over(input) == gt_node_is_over(node))
				feeds_same_state[index] = true;
		}
	for (unsigned i = 0; i < step->nodes->len; i++) {
		const struct gt_node *node = step->nodes->pdata[i];
		if (node->state == GT_NODE_RUNNING)
			continue;
		++*(gt_node_is_over(node) ? &facts->finished : &facts->waiting);
		if (!feeds_same_state[i])
			gt_number_add(gt_node_is_over(node) ? facts->last_finished
							    : facts->last_waiting,
				      i);
	}
}

struct gt_pane_item gt_view_model_node(const struct gt_view_model *model,
				       const struct gt_process *process, const struct gt_step *step,
				       unsigned index)
{
	const struct gt_step_facts *facts = g_hash_table_lookup(model->step_facts, step);
	const struct gt_node *node = step->nodes->pdata[index];
	const struct gt_thread *thread = gt_process_thread(process, node->tid);
	return (struct gt_pane_item){ gt_key_mix(facts->key, index),
				      process,
				      step,
				      node,
				      .age_ns = node->age_ns == GT_ABSENT && thread
							? thread->blocked_ns
							: node->age_ns,
				      .index = index,
				      .flags = facts->flags };
}

struct gt_pane_item gt_view_model_find_node(const struct gt_view_model *model,
					    const struct gt_process *process,
					    const struct gt_step *step, const char *name)
{
	for (unsigned i = 0; name && i < step->nodes->len; i++)
		if (g_str_equal(((struct gt_node *)step->nodes->pdata[i])->name, name))
			return gt_view_model_node(model, process, step, i);
	return (struct gt_pane_item){ 0 };
}

static bool is_running(const struct gt_process *process, const struct gt_step *graph)
{
	gt_each(struct gt_step, step, process->steps)
		if (step->graph == graph->graph)
			return true;
	return false;
}

static void add_steps(struct gt_view_model *model, const struct gt_process *process,
		      const GPtrArray *steps, unsigned flags, GHashTable *taken)
{
	gt_each(struct gt_step, step, steps) {
		if (flags & GT_NODE_IS_IDLE && is_running(process, step))
			continue;
		struct gt_step_facts *facts = g_new(struct gt_step_facts, 1);
		*facts = (struct gt_step_facts){
			key_of_step(process, step, flags, taken), flags,
			.last_waiting = g_array_new(FALSE, FALSE, sizeof(int64_t)),
			.last_finished = g_array_new(FALSE, FALSE, sizeof(int64_t))
		};
		g_hash_table_insert(model->step_facts, step, facts);
		find_last_nodes(facts, step);
		for (unsigned i = 0; i < step->nodes->len; i++) {
			struct gt_pane_item item = gt_view_model_node(model, process, step, i);
			g_array_append_val(model->nodes, item);
		}
	}
}

/*
 * Other recorded steps only left a send without a value, which any branch across two devices does.
 */
static GPtrArray *steps_that_failed_a_call(const struct gt_view_model *model,
					   const struct gt_process *process)
{
	GPtrArray *steps = g_ptr_array_new();
	gt_each(struct gt_incident, incident, model->incidents)
		gt_each(struct gt_evidence, evidence, incident->evidence)
			if (evidence->process == process && !gt_contains(steps, evidence->step))
				g_ptr_array_add(steps, (void *)evidence->step);
	return steps;
}

static int urgency(const struct gt_pane_item *item)
{
	static const int ranks[] = {
		[GT_NODE_RUNNING] = 0, [GT_NODE_FAILED] = 1,  [GT_NODE_WAITING] = 2,
		[GT_NODE_DEAD] = 3,    [GT_NODE_UNKNOWN] = 4, [GT_NODE_DONE] = 5
	};
	return item->flags & GT_NODE_IS_IDLE ? (int)G_N_ELEMENTS(ranks) : ranks[item->node->state];
}

static int descending(int64_t left, int64_t right)
{
	return (left < right) - (left > right);
}

static int compare_nodes(const void *a, const void *b, void *order)
{
	const struct gt_pane_item *left = *(struct gt_pane_item *const *)a,
				  *right = *(struct gt_pane_item *const *)b;
	switch (GPOINTER_TO_INT(order)) {
	case GT_BY_STATE:
		return urgency(left) - urgency(right);
	case GT_BY_NAME:
		return strverscmp(left->node->name, right->node->name);
	case GT_BY_OP:
		return strcmp(left->node->op, right->node->op);
	case GT_BY_PROCESS:
		return left->process->task && right->process->task
			       ? strverscmp(left->process->task, right->process->task)
			       : descending(right->process->pid, left->process->pid);
	case GT_BY_DEVICE:
		return g_strcmp0(left->step->device, right->step->device);
	case GT_BY_AGE:
		return descending(left->age_ns, right->age_ns);
	default:
		return descending(left->node->usual_ns, right->node->usual_ns);
	}
}

/* The sort is stable, so ties are ordered by state and then as in the graph. */
static void sort_nodes(struct gt_view_model *model)
{
	for (int order = 0; order < GT_NODE_ORDERS; order++) {
		GPtrArray *items = model->orders[order] = g_ptr_array_sized_new(model->nodes->len);
		for (unsigned i = 0; i < model->nodes->len; i++)
			g_ptr_array_add(items, order == GT_BY_STATE
						       ? &g_array_index(model->nodes,
									struct gt_pane_item, i)
						       : model->orders[GT_BY_STATE]->pdata[i]);
		g_ptr_array_sort_with_data(items, compare_nodes, GINT_TO_POINTER(order));
	}
}

static void find_users(struct gt_view_model *model)
{
	gt_each(struct gt_process, process, model->snapshot->processes)
		gt_each(struct gt_resource, resource, process->resources)
			g_hash_table_insert(model->users, resource, g_ptr_array_new());
	gt_each(struct gt_pane_item, item, model->orders[GT_BY_STATE]) {
		const struct gt_resource *resource =
			item->node->resource
				? gt_process_resource(item->process, item->node->resource)
				: NULL;
		if (resource && !(item->flags & GT_NODE_IS_PAST))
			g_ptr_array_add(g_hash_table_lookup(model->users, resource), item);
	}
}

static void error_free(void *error)
{
	gt_finding_free(((struct gt_explained_incident *)error)->finding);
	g_free(error);
}

static void explain(struct gt_view_model *model)
{
	gt_each(struct gt_stall, stall, model->diagnosis->stalls)
		g_ptr_array_add(model->chains, gt_chain_new(stall));
	gt_each(struct gt_incident, incident, model->incidents) {
		struct gt_explained_incident error = {
			incident, gt_incident_explain(model->snapshot, incident),
			gt_incident_is_current(incident)
		};
		g_ptr_array_add(model->errors, g_memdup2(&error, sizeof error));
	}
}

struct gt_view_model *gt_view_model_new(struct gt_snapshot *snapshot, int64_t patience_ns)
{
	struct gt_view_model *model = g_atomic_rc_box_new(struct gt_view_model);
	*model = (struct gt_view_model){
		snapshot,
		gt_diagnose(snapshot, patience_ns),
		gt_now_ns(),
		.nodes = g_array_new(FALSE, FALSE, sizeof(struct gt_pane_item)),
		.step_facts = g_hash_table_new_full(NULL, NULL, NULL, facts_free),
		.users = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		.thread_groups =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		.chains = g_ptr_array_new_with_free_func((GDestroyNotify)gt_chain_free),
		.incidents = gt_incidents_find(snapshot),
		.errors = g_ptr_array_new_with_free_func(error_free),
	};
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_process, process, snapshot->processes) {
		g_autoptr(GPtrArray) failed = steps_that_failed_a_call(model, process);
		g_hash_table_insert(model->thread_groups, process, gt_view_fold_threads(process));
		add_steps(model, process, process->steps, 0, taken);
		add_steps(model, process, failed, GT_NODE_IS_PAST, taken);
		add_steps(model, process, process->graphs, GT_NODE_IS_IDLE, taken);
	}
	sort_nodes(model);
	find_users(model);
	explain(model);
	return model;
}

static void model_clear(void *data)
{
	struct gt_view_model *model = data;
	g_ptr_array_unref(model->errors);
	g_ptr_array_unref(model->incidents);
	g_ptr_array_unref(model->chains);
	g_hash_table_unref(model->users);
	g_hash_table_unref(model->thread_groups);
	g_hash_table_unref(model->step_facts);
	for (int order = 0; order < GT_NODE_ORDERS; order++)
		g_ptr_array_unref(model->orders[order]);
	g_array_unref(model->nodes);
	gt_diagnosis_free(model->diagnosis);
	gt_snapshot_free(model->snapshot);
}

void gt_view_model_release(struct gt_view_model *model)
{
	if (model)
		g_atomic_rc_box_release_full(model, model_clear);
}
