#include "inspector/frameworks/exchanges.h"

#include <inttypes.h>

#include "common/freestanding/limits.h"

void gt_process_set_rank(struct gt_process *process, const char *job, int64_t index)
{
	if (!process->task && index >= 0)
		process->task = g_strdup_printf("%s %" PRId64, job, index);
}

GArray *gt_all_ranks(int64_t count)
{
	GArray *ranks = g_array_new(FALSE, FALSE, sizeof(int64_t));
	for (int64_t i = 0; i < MIN(count, GT_MAX_MAP_ENTRIES); i++)
		gt_number_add(ranks, i);
	return ranks;
}

struct gt_collective_group *gt_process_add_ranks(struct gt_process *process, const char *name,
						 const char *backend, const char *job,
						 const GArray *ranks)
{
	g_autofree char *both = g_strconcat(name, " ", backend, NULL);
	uint64_t digest = g_str_hash(both);
	for (unsigned i = 0; i < ranks->len; i++)
		digest = gt_digest(digest, (uint64_t)gt_number_at(ranks, i));
	int64_t key = (int64_t)((digest ^ digest >> 32) & UINT32_MAX);
	struct gt_collective_group *group = gt_process_collective_group(process, key);
	if (group)
		return group;
	group = gt_process_add_collective_group(process);
	group->key = key;
	group->name = g_strdup(name);
	group->backend = g_strdup(backend);
	group->size = ranks->len ? (int64_t)ranks->len : GT_ABSENT;
	for (unsigned i = 0; i < ranks->len; i++)
		gt_collective_group_add(group, &(struct gt_task_id){ job, gt_number_at(ranks, i) });
	return group;
}

struct gt_node *gt_process_add_awaited_node(struct gt_process *process,
					    const struct gt_thread *thread, enum gt_action action,
					    const char *op)
{
	struct gt_step *step = gt_at(process->steps, (int64_t)process->steps->len - 1);
	if (!step || step->address != (uint64_t)thread->tid) {
		step = gt_process_add_step(process);
		step->address = (uint64_t)thread->tid; // It tells the same step in two looks.
		step->caller = thread->tid;
		step->caller_depth = MAX(thread->entry_depth, 0) + 1;
	}
	struct gt_node *node = gt_step_add_node(step);
	node->name = g_strdup(op);
	node->op = g_strdup(op);
	node->action = action;
	node->state = GT_NODE_RUNNING;
	step->outstanding = step->nodes->len;
	return node;
}
