#include "runtime/tensorflow/thread.h"

#include "runtime/tensorflow/table.h"

GT_THREAD_LOCAL struct gt_tfprobe_thread gt_tfprobe_self;

bool gt_calls_are_open(void)
{
	return gt_tfprobe_self.entry != NULL;
}

const char *gt_calls_label(void)
{
	return gt_tfprobe_self.entry && strstr(gt_tfprobe_self.entry, "Session") ? "session"
										 : "function";
}

void gt_kernels_find_parent(struct gt_rt_step_opts *opts)
{
	// The return from a launch is not seen. The partitions of one function share their id.
	bool is_launching =
		gt_tfprobe_self.launched.context &&
		(!gt_tfprobe_self.launched_id || gt_tfprobe_self.launched_id == opts->id) &&
		gt_table_find(GT_OBJECT_CONTEXT, gt_tfprobe_self.launched.context);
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

unsigned gt_kernels_enter_call(void)
{
	unsigned hidden_before = gt_tfprobe_self.hidden;
	// Running a kernel outside a call, as when folding constants, has passed for a pool's work.
	if (gt_tfprobe_self.has_role && !gt_tfprobe_self.depth && !gt_calls_are_open())
		gt_rt_thread_role(GT_RT_ROLE_APPLICATION, NULL);
	gt_tfprobe_self.hidden = gt_tfprobe_self.depth;
	gt_tfprobe_self.launched.context = 0;
	return hidden_before;
}

void gt_kernels_leave_call(unsigned hidden_before)
{
	gt_tfprobe_self.hidden = hidden_before;
}
