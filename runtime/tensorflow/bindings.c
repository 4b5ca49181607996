#include "runtime/tensorflow/bindings.h"

#include "graphtop/runtime.h"

struct gt_tfprobe_binding gt_tfprobe_bindings[GT_MOST_BINDINGS];

static bool is_announced, follows_kernels;

bool gt_tfprobe_is_hooked(enum gt_tfprobe_purpose purpose)
{
	// The executor calls these from the library that defines them. They count as hooked only if
	// that library's own GOT was patched.
	bool needs_own_library = purpose == GT_FOR_KERNEL_BEGIN || purpose == GT_FOR_KERNEL_END;
	for (const struct gt_tfprobe_binding *binding = gt_tfprobe_bindings;
	     binding < gt_tfprobe_bindings + GT_MOST_BINDINGS && binding->hook; binding++)
		if (binding->hook->purpose == purpose &&
		    (needs_own_library ? binding->is_patched_in_own_library : binding->is_patched))
			return true;
	return false;
}

static void add_gap_unless(bool is_served, const char *what)
{
	if (!is_served)
		gt_rt_add_gap(what,
			      "the probe found no place to hook them in this build of TensorFlow",
			      "read the process with permission to trace it");
}

void gt_tfprobe_announce(void)
{
	if (__atomic_load_n(&is_announced, __ATOMIC_ACQUIRE))
		return;
	bool follows = gt_tfprobe_is_hooked(GT_FOR_KERNEL_BEGIN) &&
		       gt_tfprobe_is_hooked(GT_FOR_KERNEL_END) &&
		       gt_tfprobe_is_hooked(GT_FOR_STEP_BEGIN) &&
		       gt_tfprobe_is_hooked(GT_FOR_GRAPH_END);
	__atomic_store_n(&follows_kernels, follows, __ATOMIC_RELAXED);
	gt_rt_identify("tensorflow", NULL);
	add_gap_unless(follows, "steps and kernels");
	add_gap_unless(gt_tfprobe_is_hooked(GT_FOR_BRANCHES), "the decisions of Switch nodes");
	add_gap_unless(gt_tfprobe_is_hooked(GT_FOR_CALLS),
		       "calls into a session, and their errors");
	add_gap_unless(gt_tfprobe_is_hooked(GT_FOR_NEW_KERNELS), "kernels that cannot be created");
	add_gap_unless(gt_tfprobe_is_hooked(GT_FOR_SERVERS) ==
			       gt_tfprobe_is_hooked(GT_FOR_STEP_IDS),
		       "distributed steps");
	__atomic_store_n(&is_announced, true, __ATOMIC_RELEASE);
}

bool gt_tfprobe_can_follow_kernels(void)
{
	return __atomic_load_n(&follows_kernels, __ATOMIC_RELAXED);
}

void gt_tfprobe_bindings_after_fork(void)
{
	is_announced = false;
}
