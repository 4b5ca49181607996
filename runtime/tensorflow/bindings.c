#include "runtime/tensorflow/bindings.h"

#include "graphtop/runtime.h"

struct gt_binding gt_bindings[GT_MOST_BINDINGS];

static bool is_announced, follows_kernels;

bool gt_hooks_serve(enum gt_purpose purpose)
{
	// The executor calls these from the library that defines them, perhaps not through its GOT.
	bool needs_home = purpose == GT_FOR_KERNEL_BEGIN || purpose == GT_FOR_KERNEL_END;
	for (const struct gt_binding *binding = gt_bindings;
	     binding < gt_bindings + GT_MOST_BINDINGS && binding->hook; binding++)
		if (binding->hook->purpose == purpose &&
		    (needs_home ? binding->is_patched_at_home : binding->is_patched))
			return true;
	return false;
}

static void note_unless(bool is_served, const char *what)
{
	if (!is_served)
		gt_rt_add_gap(what,
			      "the probe found no place to hook them in this build of TensorFlow",
			      "read the process with permission to trace it");
}

void gt_hooks_announce(void)
{
	if (__atomic_load_n(&is_announced, __ATOMIC_ACQUIRE))
		return;
	bool follows = gt_hooks_serve(GT_FOR_KERNEL_BEGIN) && gt_hooks_serve(GT_FOR_KERNEL_END) &&
		       gt_hooks_serve(GT_FOR_STEP_BEGIN) && gt_hooks_serve(GT_FOR_GRAPH_END);
	__atomic_store_n(&follows_kernels, follows, __ATOMIC_RELAXED);
	gt_rt_identify("tensorflow", NULL);
	note_unless(follows, "steps and kernels");
	note_unless(gt_hooks_serve(GT_FOR_BRANCHES), "the decisions of Switch nodes");
	note_unless(gt_hooks_serve(GT_FOR_CALLS), "calls into a session, and their errors");
	note_unless(gt_hooks_serve(GT_FOR_NEW_KERNELS), "kernels that cannot be created");
	note_unless(gt_hooks_serve(GT_FOR_SERVERS) == gt_hooks_serve(GT_FOR_STEP_IDS),
		    "distributed steps");
	__atomic_store_n(&is_announced, true, __ATOMIC_RELEASE);
}

bool gt_hooks_follow_kernels(void)
{
	return __atomic_load_n(&follows_kernels, __ATOMIC_RELAXED);
}

void gt_bindings_after_fork(void)
{
	is_announced = false;
}
