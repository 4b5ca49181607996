#include "inspector/model/snapshot.h"

#include "inspector/model/schema.h"

struct gt_snapshot *gt_snapshot_new(void)
{
	return gt_record_new(&gt_snapshot_record);
}

void gt_snapshot_free(struct gt_snapshot *snapshot)
{
	if (snapshot && snapshot->shared)
		g_hash_table_unref(snapshot->shared);
	gt_snapshot_record.free(snapshot);
}

#define DEFINE_ADD(owner, child, list)                                                             \
	struct gt_##child *gt_##owner##_add_##child(struct gt_##owner *(owner))                    \
	{                                                                                          \
		return gt_record_append((owner)->list, &gt_##child##_record);                      \
	}

DEFINE_ADD(snapshot, process, processes)
DEFINE_ADD(process, module, modules)
DEFINE_ADD(process, stack, stacks)
DEFINE_ADD(process, thread, threads)
DEFINE_ADD(process, step, steps)
DEFINE_ADD(process, resource, resources)
DEFINE_ADD(process, member, members)
DEFINE_ADD(process, collective_group, collective_groups)
DEFINE_ADD(process, parameter, without_gradient)
DEFINE_ADD(process, kernel, kernels)
DEFINE_ADD(kernel, attribute, attributes)
DEFINE_ADD(stack, frame, frames)
DEFINE_ADD(thread, python_frame, python)
DEFINE_ADD(thread, stage, stages)
DEFINE_ADD(step, node, nodes)
DEFINE_ADD(node, attribute, attributes)

struct gt_python_frame *gt_thread_add_coroutine(struct gt_thread *thread)
{
	return gt_record_append(thread->coroutines, &gt_python_frame_record);
}

struct gt_host *gt_snapshot_add_host(struct gt_snapshot *snapshot)
{
	return gt_record_append(snapshot->hosts, &gt_host_record);
}

void gt_process_add_decisive_gap(struct gt_process *process, const char *what, const char *why,
				 const char *remedy)
{
	gt_gap_add(process->gaps, what, why, remedy);
	process->incomplete = true;
}

bool gt_snapshot_is_incomplete(const struct gt_snapshot *snapshot)
{
	gt_each(struct gt_host, host, snapshot->hosts)
		if (host->error)
			return true;
	gt_each(struct gt_process, process, snapshot->processes)
		if (process->incomplete && !process->outside_job)
			return true;
	return false;
}

GPtrArray *gt_snapshot_gaps(const struct gt_snapshot *snapshot)
{
	GPtrArray *gaps = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free);
	gt_each(struct gt_host, host, snapshot->hosts) {
		g_autofree char *what = g_strconcat("host ", host->name, NULL);
		if (host->error)
			gt_gap_add(gaps, what, host->error,
				   host->remedy ? host->remedy : "collect again");
	}
	gt_each(struct gt_process, process, snapshot->processes)
		gt_each(struct gt_gap, gap, process->gaps)
			if (!process->outside_job)
				gt_gap_add(gaps, gap->what, gap->why, gap->remedy);
	return gaps;
}

bool gt_process_has_source(const struct gt_process *process, const char *source)
{
	g_auto(GStrv) words = g_strsplit(process->source ? process->source : "", " ", -1);
	return g_strv_contains((const char *const *)words, source);
}

const struct gt_step *gt_process_step_of(const struct gt_process *process,
					 const struct gt_thread *thread)
{
	gt_each(struct gt_step, step, process->steps)
		if (thread && step->caller == thread->tid)
			return step;
	return NULL;
}

bool gt_thread_is_blocked_in(const struct gt_process *process, const struct gt_thread *thread,
			     unsigned kinds)
{
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	for (unsigned i = 0; stack && stack->kinds & kinds && i < stack->frames->len; i++) {
		unsigned found = gt_stack_frame(stack, i)->facts.kinds;
		if (found & (kinds | GT_FRAME_INTERPRETER | GT_FRAME_PARALLEL_WORK))
			return found & kinds;
	}
	return false;
}

struct gt_resource *gt_process_resource(const struct gt_process *process, const char *name)
{
	gt_each(struct gt_resource, resource, process->resources)
		if (g_strcmp0(resource->name, name) == 0)
			return resource;
	return NULL;
}

struct gt_collective_group *gt_process_collective_group(const struct gt_process *process,
							int64_t key)
{
	gt_each(struct gt_collective_group, group, process->collective_groups)
		if (group->key == key)
			return group;
	return NULL;
}

unsigned gt_process_pool_size(const struct gt_process *process, uint64_t pool)
{
	unsigned count = 0;
	gt_each(struct gt_thread, thread, process->threads)
		count += thread->role == GT_ROLE_POOL && (!pool || thread->pool_id == pool);
	return count;
}

/* Tasks are stored as ranges, because each of a thousand members stores the whole group. */
void gt_collective_group_add(struct gt_collective_group *group, const struct gt_task_id *task)
{
	struct gt_task_range *last = gt_at(group->members, (int64_t)group->members->len - 1);
	if (last && g_str_equal(last->job, task->job) && task->index > last->first) {
		last->stride = last->count == 1 ? task->index - last->first : last->stride;
		if (task->index == last->first + last->count * last->stride) {
			last->count++;
			return;
		}
	}
	struct gt_task_range *range = gt_record_append(group->members, &gt_task_range_record);
	*range = (struct gt_task_range){ g_strdup(task->job), task->index, 1, 1 };
}

bool gt_collective_group_has(const struct gt_collective_group *group, const struct gt_task_id *task)
{
	gt_each(struct gt_task_range, range, group->members) {
		int64_t distance = task->index - range->first, stride = MAX(range->stride, 1);
		if (distance >= 0 && distance % stride == 0 && distance / stride < range->count &&
		    g_strcmp0(range->job, task->job) == 0)
			return true;
	}
	return false;
}

const char *gt_node_attribute(const struct gt_node *node, const char *name)
{
	gt_each(struct gt_attribute, attribute, node->attributes)
		if (g_str_equal(attribute->name, name))
			return attribute->value;
	return NULL;
}

static bool share_pids(const struct gt_process *a, const struct gt_process *b)
{
	return g_strcmp0(a->host, b->host) == 0 && g_strcmp0(a->boot_id, b->boot_id) == 0 &&
	       g_strcmp0(a->pid_namespace, b->pid_namespace) == 0;
}

struct gt_process *gt_snapshot_process(const struct gt_snapshot *snapshot,
				       const struct gt_process *neighbour, int64_t pid)
{
	gt_each(struct gt_process, process, snapshot->processes)
		if (process->pid == pid && (!neighbour || share_pids(process, neighbour)))
			return process;
	return NULL;
}

struct gt_process *gt_snapshot_same_process(const struct gt_snapshot *snapshot, int64_t pid,
					    int64_t start_ticks)
{
	struct gt_process *process = gt_snapshot_process(snapshot, NULL, pid);
	return process && process->start_ticks == start_ticks ? process : NULL;
}

static gboolean have_one_name(const void *a, const void *b)
{
	return g_str_equal(((const struct gt_host *)a)->name, ((const struct gt_host *)b)->name);
}

static void move_hosts(struct gt_snapshot *to, struct gt_snapshot *from)
{
	size_t count;
	g_autofree struct gt_host **hosts = (void *)g_ptr_array_steal(from->hosts, &count);
	for (size_t i = 0; i < count; i++) {
		unsigned known;
		if (g_ptr_array_find_with_equal_func(to->hosts, hosts[i], have_one_name, &known))
			g_ptr_array_remove_index(to->hosts, known);
		g_ptr_array_add(to->hosts, hosts[i]);
	}
}

static void note_several_hosts(struct gt_snapshot *snapshot)
{
	const struct gt_process *first = gt_at(snapshot->processes, 0);
	bool are_several = snapshot->hosts->len > 1;
	gt_each(struct gt_process, process, snapshot->processes)
		are_several = are_several || g_strcmp0(process->host, first->host) != 0;
	gt_each(struct gt_process, process, snapshot->processes)
		process->among_hosts = are_several;
}

void gt_snapshot_move(struct gt_snapshot *to, struct gt_snapshot *from)
{
	size_t count;
	g_autofree struct gt_process **processes =
		(void *)g_ptr_array_steal(from->processes, &count);
	for (size_t i = 0; i < count; i++) {
		g_ptr_array_remove(to->processes,
				   gt_snapshot_process(to, processes[i], processes[i]->pid));
		g_ptr_array_add(to->processes, processes[i]);
	}
	move_hosts(to, from);
	note_several_hosts(to);
}

const char *gt_resource_kind_name(enum gt_resource_kind kind)
{
	return gt_resource_kind_names[kind];
}

const char *gt_wait_kind_name(enum gt_wait_kind kind)
{
	return gt_wait_kind_names[kind];
}

const char *gt_object_kind_name(enum gt_object_kind kind)
{
	return gt_object_kind_names[kind];
}
