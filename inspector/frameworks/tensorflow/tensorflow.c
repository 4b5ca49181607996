/* TensorFlow's descriptor: what the names of its functions, ops and tasks mean. */
#include <string.h>

#include "inspector/frameworks/tensorflow/decoder.h"
#include "inspector/frameworks/xla/frames.h"
#include "inspector/model/python_waits.h"

extern const struct gt_framework gt_framework_tensorflow;

static const struct gt_frame_row frames[] = {
	{ GT_FRAME_ENTRY,
	  GT_GLOBS("tensorflow::LocalMaster::*", "tensorflow::GrpcRemoteMaster::*",
		   "tensorflow::DirectSession::*Run", "tensorflow::DirectSession::RunCallable",
		   "tensorflow::DirectSession::*Run*", "TFE_Execute", "TFE_[A-OQ-Z]*",
		   "TF_Session*", "TF_CloseSession", "TF_*Run", "TFE_Py_*Execute*",
		   "tensorflow::EagerExecute", "tensorflow::Eager*Execute",
		   "tensorflow::EagerExecutor::WaitForAllPendingNodes*",
		   "tensorflow::TensorHandle::Resolve",
		   "tensorflow::LocalTensorHandleData::*WaitReady") },
	{ GT_FRAME_RECONNECTS, GT_GLOBS("TFE_ContextUpdateServerDef*") },
	{ GT_FRAME_DISTRIBUTES, GT_GLOBS("*Master::*") },
	{ GT_FRAME_REMOTE_CLIENT, GT_GLOBS("*RemoteMaster::*") },
	{ GT_FRAME_KERNEL, GT_GLOBS("*::Compute*", "*::GetNext*") },
	GT_XLA_FRAMES,
	{ GT_FRAME_SERVER, GT_GLOBS("tensorflow::GrpcServer::Join", "TF_ServerJoin") },
	{ GT_FRAME_SPIN, GT_GLOBS("*::EventMgr::PollLoop"), .awaited = "the GPU" },
	{ GT_FRAME_INTERNAL,
	  GT_GLOBS("tensorflow::*Shuffle*::FillBuffer", "tensorflow::*Shuffle*::GetNextInternal"),
	  .activity = "filling the shuffle buffer" },
	{ GT_FRAME_INTERNAL,
	  GT_GLOBS("tensorflow::XlaCompiler::*", "tensorflow::DeviceCompiler*::Compile*"),
	  .activity = "compiling" },
	{ GT_FRAME_INTERNAL, GT_GLOBS("tensorflow::grappler::*"),
	  .activity = "optimising its graph" },
	{ GT_FRAME_INTERNAL, GT_GLOBS("tensorflow::*", "tsl::*") },
	{ GT_FRAME_INTERNAL | GT_FRAME_NO_PYTHON, .modules = GT_GLOBS("*tensorflow*") },

	{ GT_FRAME_AWAITS_INPUT, GT_GLOBS("*IteratorGetNext*", "*IteratorResource::GetNext") },
	{ GT_FRAME_RUNS_PYTHON_OP, GT_GLOBS("*PyFuncOp::Compute", "*DoCallPyFunc") },
	{ GT_FRAME_AWAITS_CLUSTER,
	  GT_GLOBS("*Master::CreateSession", "*Master::ListDevices", "*DeviceFinder::*",
		   "TFE_ContextSetServerDef*", "TFE_EnableCollectiveOps") },
	{ GT_FRAME_AWAITS_DISTRIBUTED_STEP,
	  GT_GLOBS("*Master::RunStep", "*Master::RunCallable", "*GrpcSession::Run*") },
	{ GT_FRAME_AWAITS_STEP,
	  GT_GLOBS("*DirectSession::WaitForNotification", "*KernelAndDevice*::Run") },

	{ GT_FRAME_INTERNAL, .files = GT_GLOBS("*-packages/tensorflow*", "*-packages/*keras/*") },
	{ GT_FRAME_WRAPPER,
	  GT_GLOBS("error_handler", "*wrapper", "decorated", "op_dispatch_handler", "new_func",
		   "inner"),
	  .files = GT_GLOBS("*-packages/tensorflow*", "*-packages/*keras/*") },
	{ GT_FRAME_SAVES, .files = GT_GLOBS("*/tensorflow/python/checkpoint/*",
					    "*/tensorflow/python/saved_model/save.py",
					    "*keras/src/saving/*", "*keras/saving/*") },
	{ GT_FRAME_FEEDER, GT_GLOBS("_run"), .files = GT_GLOBS("*/training/queue_runner*.py") },
	{ GT_FRAME_MONITOR, GT_GLOBS("_check_health"),
	  .files = GT_GLOBS("*/distribute/collective_all_reduce_strategy.py") },
	{ 0 },
};

static void annotate_steps(const GPtrArray *steps)
{
	gt_each(struct gt_step, step, steps) {
		const char *device = step->device ? strstr(step->device, "/device:") : NULL;
		step->device_offset =
			device ? (unsigned)(device - step->device + strlen("/device:")) : 0;
		gt_each(struct gt_node, node, step->nodes) {
			node->only_forwards = g_str_equal(node->op, "Identity");
			node->runs_without_values = g_str_equal(node->op, "ControlTrigger");
			node->uses_accumulator = strstr(node->op, "Accumulator") != NULL;
		}
	}
}

/* Users know an eager call by its Python name, and a session's by the entry that gdb shows. */
static const char *api_of(const struct gt_thread *thread)
{
	if (GT_MATCHES(thread->entry, "TFE_DeleteTensorHandle") && thread->stages->len)
		return "deleting an iterator";
	const struct gt_python_frame *callee = gt_thread_user_callee(thread);
	if (!callee || !GT_MATCHES(callee->file, "*-packages/tensorflow*", "*-packages/*keras/*") ||
	    (thread->entry && !GT_MATCHES(thread->entry, "TFE_*", "*Eager*", "*TensorHandle*")))
		return NULL;
	if (GT_MATCHES(callee->file, "*/polymorphic_function/*", "*/def_function.py"))
		return "tf.function";
	return GT_MATCHES(callee->function, "__next__") ? "next"
	       : *callee->function == '_'		? NULL
							: callee->function;
}

/* This runs for every process, because instrumented runtimes often borrow TensorFlow's op names. */
static void annotate(struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->vocabulary == &gt_framework_tensorflow.vocabulary)
			thread->api = api_of(thread);
	annotate_steps(process->steps);
	annotate_steps(process->failed_steps);
	annotate_steps(process->graphs);
}

const struct gt_framework gt_framework_tensorflow = {
	.id = "tensorflow",
	.vocabulary = { "TensorFlow", "server.join", gt_tf_advice },
	.files = &gt_tensorflow_files,
	.marker_class = "N10tensorflow8ExecutorE",
	.frames = frames,
	.namespace = "tensorflow::",
	.starts_pools = true,
	.decode = gt_tf_decode,
	.annotate = annotate,
	.parse_task = gt_tf_parse_task,
};
