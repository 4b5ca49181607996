/* PyTorch's descriptor: what the names of its functions and ops mean. */
#include <string.h>

#include "inspector/frameworks/pytorch/decoder.h"
#include "inspector/model/python_waits.h"

static const struct gt_frame_row frames[] = {
	{ GT_FRAME_ENTRY | GT_FRAME_AWAITS_COLLECTIVE,
	  GT_GLOBS("c10d::Reducer::finalize_backward", "c10d::ProcessGroup*::~*",
		   "c10d::*Work*::wait", "c10d::*Work*::synchronize*", "c10d::*Store::*",
		   "c10d::*ProcessGroup*::*", "c10d::wait_tensor", "c10::ivalue::Future::wait*") },
	{ GT_FRAME_AWAITS_CLUSTER,
	  GT_GLOBS("c10d::TCPStore::TCPStore", "c10d::TCPStore::waitForWorkers",
		   "gloo::*::connectFullMesh", "c10d::*::broadcastUniqueNCCLID") },
	{ GT_FRAME_CONNECTING | GT_FRAME_NO_PYTHON, GT_GLOBS("c10d::*", "gloo::*") },
	{ GT_FRAME_CALLERS_WORK, GT_GLOBS("torch::autograd::Engine::evaluate_function",
					  "torch::autograd::GraphTask::exec_post_processing") },
	{ GT_FRAME_INTERNAL,
	  GT_GLOBS("c10d::*", "c10::*", "gloo::*", "torch::*", "at::*", "pybind11::*"),
	  GT_GLOBS("libtorch*", "libc10*") },

	{ GT_FRAME_INTERNAL, .files = GT_GLOBS("*-packages/torch/*", "*-packages/*lightning*/*",
					       "*-packages/accelerate/*") },
	{ GT_FRAME_WRAPPER,
	  .files = GT_GLOBS("*/torch/distributed/c10d_logger.py", "*/torch/utils/_contextlib.py",
			    "*/torch/_compile.py", "*/torch/_dynamo/eval_frame.py") },
	{ GT_FRAME_WRAPPER,
	  GT_GLOBS("*_call_impl", "inner", "*wrapper", "wrapped*", "decorate_*", "__call__"),
	  .files = GT_GLOBS("*/torch/*", "*-packages/*lightning*/*", "*-packages/accelerate/*") },
	{ GT_FRAME_MODEL_CALL, GT_GLOBS("_call_impl"),
	  .files = GT_GLOBS("*/torch/nn/modules/module.py") },
	{ GT_FRAME_LAUNCHER, GT_GLOBS("_invoke_run"),
	  .files = GT_GLOBS("*/torch/distributed/elastic/agent/*") },
	{ GT_FRAME_MONITOR, GT_GLOBS("_pin_memory_loop"),
	  .files = GT_GLOBS("*/torch/utils/data/_utils/pin_memory.py") },
	{ 0 },
};

/* Users know their call by its Python name, and not by the C++ function that blocks. */
static const char *api_of(const struct gt_process *process, const struct gt_thread *thread)
{
	static const char method[] = "torch::autograd::THPVariable_";
	const struct gt_python_frame *callee = gt_thread_user_callee(thread);
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	if (callee || !stack)
		return callee ? callee->function : NULL;
	gt_each(struct gt_frame, frame, stack->frames)
		if (frame->function && g_str_has_prefix(frame->function, method))
			return frame->function + strlen(method);
	return NULL;
}

static void annotate(struct gt_process *process)
{
	if (g_strcmp0(process->runtime, "pytorch") != 0)
		return;
	gt_each(struct gt_thread, thread, process->threads)
		thread->api = api_of(process, thread);
	gt_each(struct gt_step, step, process->steps)
		gt_each(struct gt_node, node, step->nodes) {
			node->makes_group = GT_MATCHES(node->op, "init_process_group", "new_group");
			node->has_uniform_shape = GT_MATCHES(node->op, "all_reduce", "broadcast");
		}
}

const struct gt_framework gt_framework_pytorch = {
	.id = "pytorch",
	.vocabulary = { "PyTorch", .advice = gt_torch_advice, .is_eager = true },
	.files = &gt_pytorch_files,
	.launchers = gt_torch_launchers,
	.frames = frames,
	.namespace = "c10d::",
	.decode = gt_torch_decode,
	.annotate = annotate,
};
