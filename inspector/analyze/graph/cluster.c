#include "inspector/analyze/graph/cluster.h"

#include <string.h>

static const struct gt_member *bisect(const GPtrArray *members, const char *task)
{
	for (unsigned low = 0, high = members->len; low < high;) {
		unsigned middle = low + (high - low) / 2;
		const struct gt_member *member = members->pdata[middle];
		int order = strverscmp(task, member->task ? member->task : "");
		if (order == 0)
			return member->task ? member : NULL;
		low = order > 0 ? middle + 1 : low;
		high = order < 0 ? middle : high;
	}
	return NULL;
}

const struct gt_member *gt_cluster_member(const struct gt_process *process, const char *task)
{
	// Members are usually in order, but nothing promises it.
	const struct gt_member *found = task ? bisect(process->members, task) : NULL;
	if (found || !task)
		return found;
	gt_each(struct gt_member, member, process->members)
		if (g_strcmp0(member->task, task) == 0)
			return member;
	return NULL;
}

/*
 * Whether both processes list @p task at the same address. A task may know itself by another name
 * than its peers use, so agreement on either of the two tasks is enough.
 */
static bool agree_on(const struct gt_process *a, const struct gt_process *b, const char *task)
{
	const struct gt_member *in_a = gt_cluster_member(a, task),
			       *in_b = gt_cluster_member(b, task);
	if (!in_a || !in_b || !g_str_equal(in_a->address, in_b->address))
		return false;
	// Two jobs on different hosts or networks can use the same local addresses.
	return in_a->presence == GT_PRESENCE_UNKNOWN || in_b->presence == GT_PRESENCE_UNKNOWN ||
	       (in_a->pid == in_b->pid && g_strcmp0(a->host, b->host) == 0);
}

static bool have_one_store(const struct gt_process *a, const struct gt_process *b)
{
	if (g_str_equal(a->cluster, b->cluster))
		return true;
	g_auto(GStrv) ours = g_strsplit(a->cluster, " ", -1),
		      theirs = g_strsplit(b->cluster, " ", -1);
	for (char **name = ours; *name; name++)
		if (g_strv_contains((const char *const *)theirs, *name))
			return true;
	return false;
}

bool gt_cluster_shared(const struct gt_process *a, const struct gt_process *b)
{
	if (a->cluster && b->cluster)
		return have_one_store(a, b);
	return a == b || agree_on(a, b, a->task) || agree_on(a, b, b->task);
}

bool gt_step_is_root(const struct gt_process *process, const struct gt_step *step)
{
	if (step->parent_step != GT_ABSENT || step->stage)
		return false;
	const struct gt_thread *caller = gt_process_thread(process, step->caller);
	if (!caller)
		return true;
	gt_each(struct gt_step, other, process->steps)
		gt_each(struct gt_node, node, other->nodes)
			if (other != step && node->tid == step->caller &&
			    node->depth < step->caller_depth)
				return false;
	return caller->entry || !caller->stages->len;
}

bool gt_step_is_called_from(const struct gt_step *step, const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (step->id && thread->step == step->id)
			return true;
	const struct gt_thread *caller = gt_process_thread(process, step->caller);
	return caller && caller->entry && gt_contains(process->steps, step);
}
