#include "runtime/tensorflow/thread.h"

#include "runtime/tensorflow/table.h"

GT_THREAD_LOCAL struct gt_tfprobe_thread gt_tfprobe_self;

bool gt_tfprobe_thread_is_in_call(void)
{
	return gt_tfprobe_self.entry != NULL;
}

const char *gt_tfprobe_thread_graph_label(void)
{
	return gt_tfprobe_self.entry && strstr(gt_tfprobe_self.entry, "Session") ? "session"
										 : "function";
}

void gt_tfprobe_thread_find_parent(struct gt_rt_step_opts *opts)
{
	// The probe cannot see an asynchronous launch return. It takes the first step after the
	// launch as the kernel's, and those with the same id, which are partitions of one function.
	bool is_launching =
		gt_tfprobe_self.launched.context &&
		(!gt_tfprobe_self.launched_id || gt_tfprobe_self.launched_id == opts->id) &&
		gt_tfprobe_table_find(GT_TFPROBE_KEY_CONTEXT, gt_tfprobe_self.launched.context);
	const struct gt_tfprobe_kernel *parent =
		gt_tfprobe_self.depth > gt_tfprobe_self.hidden
			? &gt_tfprobe_self.open[gt_tfprobe_self.depth - 1]
			: NULL;
	if (is_launching) {
		gt_tfprobe_self.launched_id = opts->id;
		parent = &gt_tfprobe_self.launched;
	}
	if (parent) {
		opts->parent = parent->step;
		opts->parent_node = parent->node;
	}
}

unsigned gt_tfprobe_thread_enter_call(void)
{
	unsigned hidden_before = gt_tfprobe_self.hidden;
	// The thread was taken for a pool thread because it ran a kernel outside a call, as
	// constant folding does. Correct that.
	if (gt_tfprobe_self.has_role && !gt_tfprobe_self.depth && !gt_tfprobe_thread_is_in_call())
		gt_rt_thread_role(GT_RT_ROLE_APPLICATION, NULL);
	gt_tfprobe_self.hidden = gt_tfprobe_self.depth;
	gt_tfprobe_self.launched.context = 0;
	return hidden_before;
}

void gt_tfprobe_thread_leave_call(unsigned hidden_before)
{
	gt_tfprobe_self.hidden = hidden_before;
}
