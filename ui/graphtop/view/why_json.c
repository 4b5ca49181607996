#include "common/base/text.h"
#include "inspector/analyze/explain/chain.h"
#include "inspector/analyze/explain/doubts.h"
#include "inspector/analyze/explain/rank_words.h"
#include "inspector/model/flow.h"
#include "ui/graphtop/view/processes.h"
#include "ui/graphtop/view/why.h"

enum {
	MOST_WAITING_NODES = 100
};

static json_t *milliseconds(int64_t ns)
{
	return ns < 0 ? NULL : json_real((double)ns / GT_MILLISECOND);
}

static json_t *python_json(const GPtrArray *stack)
{
	json_t *frames = json_array();
	for (unsigned i = 0; stack && i < stack->len; i++) {
		const struct gt_python_frame *frame = stack->pdata[i];
		json_array_append_new(frames, json_pack("{so so so* so*}", "function",
							gt_json_text(frame->function), "file",
							gt_json_text(frame->file), "line",
							gt_json_number(frame->line), "cell",
							gt_json_number(frame->cell)));
	}
	return frames;
}

static void add_node_facts(json_t *json, const struct gt_link *link)
{
	json_t *attributes = json_object(), *waiting = json_array();
	gt_each(struct gt_attribute, attribute, link->node->attributes) {
		g_autofree char *name = gt_text_repair(attribute->name, -1);
		gt_json_put(attributes, name, gt_json_text(attribute->value));
	}
	g_autoptr(GPtrArray) behind =
		gt_step_reach_from(link->step, link->node, GT_DOWNSTREAM, NULL);
	for (unsigned i = 0; i < MIN(behind->len, MOST_WAITING_NODES); i++)
		json_array_append_new(waiting,
				      gt_json_text(((struct gt_node *)behind->pdata[i])->name));

	gt_json_put(json, "node", gt_json_text(link->node->name));
	gt_json_put(json, "op", gt_json_text(link->node->op));
	gt_json_put(json, "device", gt_json_text(link->step->device));
	gt_json_put(json, "step", gt_json_hex(link->step->id));
	gt_json_put(json, "kernel", gt_json_text(link->node->kernel));
	gt_json_put(json, "key", gt_json_text(link->node->key));
	gt_json_put(json, "age_ms", milliseconds(link->node->age_ns));
	gt_json_put(json, "usual_ms", milliseconds(link->node->usual_ns));
	gt_json_put(json, "attributes", attributes);
	gt_json_put(json, "waiting_behind", waiting);
}

static void add_exchange(json_t *json, const struct gt_vertex *exchange)
{
	const struct gt_node *node = exchange->node;
	const struct gt_collective_group *group =
		gt_process_collective_group(exchange->process, node->group);
	json_t *missing = json_array();
	gt_each(struct gt_vertex, peer, exchange->next)
		if (gt_vertex_is_missing(peer))
			json_array_append_new(missing,
					      gt_json_text(peer->member ? peer->member->task
									: peer->process->task));
	gt_json_put(json, "op", gt_json_text(node->op));
	gt_json_put(json, "sequence", gt_json_number(node->instance));
	gt_json_put(json, "group", group ? gt_json_text(group->name) : NULL);
	gt_json_put(json, "shape", gt_json_text(node->shape));
	gt_json_put(json, "module", gt_json_text(node->module));
	gt_json_put(json, "missing", missing);
}

static json_t *wait_json(const struct gt_link *link)
{
	json_t *json =
		json_pack("{ss so* so* so* so*}", "kind", link->kind, "name",
			  gt_json_text(link->name), "holds", gt_json_number(link->holds), "needs",
			  gt_json_number(link->needs), "capacity", gt_json_number(link->capacity));
	const struct gt_thread *thread = link->thread;
	if (link->exchange)
		add_exchange(json, link->exchange);
	if (!thread || thread->object == GT_OBJECT_NONE)
		return json;
	gt_json_put(json, "object", json_string(gt_object_kind_name(thread->object)));
	gt_json_put(json, "variable", gt_json_text(thread->object_name));
	gt_json_put(json, "batch", gt_json_number(thread->batch));
	gt_json_put(json, "worker", gt_json_number(thread->batch_worker));
	if (thread->coroutines->len)
		gt_json_put(json, "coroutines", python_json(thread->coroutines));
	return json;
}

static json_t *link_json(const struct gt_link *link)
{
	json_t *json = json_object();
	gt_json_put(json, "pid", gt_json_number(link->process->pid));
	gt_json_put(json, "host", gt_json_text(link->process->host));
	gt_json_put(json, "tid", link->thread ? gt_json_number(link->thread->tid) : NULL);
	if (link->node)
		add_node_facts(json, link);
	if (link->kind)
		gt_json_put(json, "waits_for", wait_json(link));
	gt_json_put(json, "text", gt_json_text(link->text));
	return json;
}

static void add_doubts(json_t *json, const struct gt_stall *stall, int64_t patience_ns)
{
	json_t *reasons = json_array();
	for (unsigned i = 0; i < stall->doubts->len; i++) {
		g_autofree char *reason =
			gt_doubt_reason(&g_array_index(stall->doubts, struct gt_doubt, i));
		json_array_append_new(reasons, gt_json_text(reason));
	}
	gt_json_put(json, "could_end", reasons);
	if (stall->has_deadline && !stall->is_overdue && stall->is_age_known)
		gt_json_put(json, "hung_in_ms",
			    json_integer(MAX(patience_ns - stall->age_ns, 0) / GT_MILLISECOND));
}

static json_t *stall_json(const struct gt_stall *stall, int64_t patience_ns)
{
	g_autoptr(gt_chain) chain = gt_chain_new(stall);
	json_t *json = json_object(), *links = json_array();
	gt_each(struct gt_link, link, chain->links)
		json_array_append_new(links, link_json(link));
	gt_json_put(json, "pid", gt_json_number(stall->process->pid));
	gt_json_put(json, "host", gt_json_text(stall->process->host));
	if (stall->thread) {
		gt_json_put(json, "tid", gt_json_number(stall->thread->tid));
		gt_json_put(json, "thread", gt_json_text(stall->thread->python_name));
		gt_json_put(json, "entry", gt_json_text(stall->thread->entry));
	}
	gt_json_put(json, "step", gt_json_hex(gt_stall_step(stall)));
	gt_json_put(json, "age_ms", json_integer(stall->age_ns / GT_MILLISECOND));
	gt_json_put(json, "age_is_lower_bound", json_boolean(!stall->is_age_known));
	const struct gt_step *timed = gt_stall_timed_step(stall);
	gt_json_put(json, "usual_ms", timed ? milliseconds(timed->usual_ns) : NULL);
	gt_json_put(json, "python", python_json(stall->user ? stall->user->python : NULL));
	gt_json_put(json, "chain", links);
	gt_json_put(json, "cycle_start", gt_json_number(chain->cycle_start));
	if (stall->doubts->len && !stall->is_idle && stall->motion != GT_MOVING)
		add_doubts(json, stall, patience_ns);
	return json;
}

static json_t *group_json(const struct gt_group *group)
{
	json_t *members = json_array();
	gt_each(struct gt_group_task, task, group->tasks)
		json_array_append_new(
			members, json_pack("{so* so* so*}", "task", gt_json_text(task->task),
					   "host", gt_json_text(task->host), "pid",
					   task->process ? gt_view_pid_json(task->process) : NULL));
	g_autofree char *who = gt_group_who(group), *doing = gt_group_doing(group);
	return json_pack("{so so so* sb so}", "who", gt_json_text(who), "doing",
			 gt_json_text(doing), "place", gt_json_text(group->place), "odd",
			 group->is_odd, "members", members);
}

json_t *gt_view_why_json(const struct gt_diagnosis *diagnosis)
{
	json_t *json = gt_report_json("graphtop-why", diagnosis->findings, diagnosis->gaps);
	json_t *processes = json_array(), *stalls = json_array(), *groups = json_array();
	gt_each(struct gt_group, group, diagnosis->groups)
		json_array_append_new(groups, group_json(group));
	gt_each(struct gt_process, process, diagnosis->snapshot->processes)
		json_array_append_new(processes, gt_view_process_json(process));
	gt_each(struct gt_stall, stall, diagnosis->stalls)
		json_array_append_new(stalls, stall_json(stall, diagnosis->patience_ns));
	gt_json_put(json, "verdict", json_string(gt_verdict_name(diagnosis->verdict)));
	gt_json_put(json, "summary", gt_json_text(diagnosis->summary));
	gt_json_put(json, "processes", processes);
	gt_json_put(json, "stalls", stalls);
	gt_json_put(json, "groups", groups);
	return json;
}
