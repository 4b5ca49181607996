/* PyTorch has no graph. What one thread waits for becomes a step, with a node for each work. */
#include "inspector/frameworks/pytorch/decoder.h"

struct gt_node *gt_torch_add_node(struct gt_process *process, const struct gt_thread *thread,
				  enum gt_action action, const char *op)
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

struct gt_torch_work *gt_torch_add_work(struct gt_torch_backend *backend, int64_t sequence,
					const char *op)
{
	struct gt_torch_work work = { .sequence = sequence,
				      .op = g_strdup(op),
				      .age_ns = GT_ABSENT };
	g_ptr_array_add(backend->pending, g_memdup2(&work, sizeof work));
	return backend->pending->pdata[backend->pending->len - 1];
}

void gt_torch_work_free(void *work)
{
	g_free(((struct gt_torch_work *)work)->op);
	g_free(((struct gt_torch_work *)work)->shape);
	g_free(work);
}
