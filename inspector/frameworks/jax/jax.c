/* JAX's descriptor: what the names of its functions mean, and its advice. */
#include "inspector/frameworks/jax/decoder.h"
#include "inspector/frameworks/xla/frames.h"
#include "inspector/model/python_waits.h"

extern const struct gt_framework gt_framework_jax;

static const struct gt_framework_files files = {
	.libraries = { "libjax_common.so", "_jax.so", "xla_extension.so" },
};

static const struct gt_frame_row frames[] = {
	// The bindings were in the namespace xla before 0.7.
	{ GT_FRAME_ENTRY,
	  GT_GLOBS("xla::DistributedRuntime*Client::*", "jax::P*Function::Call",
		   "*::PyLoadedExecutable::Execute*", "*::PyArray::*", "*::PyArray_bf_getbuffer",
		   "*::PyHostValue::*", "*::PyClient::Compile*", "*::Await*Ready",
		   "jax::BlockUntilReady*", "*::PyToken::Await", "*::PyShardedToken::Await") },
	{ GT_FRAME_AWAITS_CLUSTER, GT_GLOBS("xla::DistributedRuntime*Client::Connect") },
	{ GT_FRAME_AWAITS_COLLECTIVE,
	  GT_GLOBS("xla::cpu::CollectiveThunk::*", "xla::DistributedRuntime*Client::Shutdown") },
	{ GT_FRAME_RUNS_PYTHON_OP, GT_GLOBS("*XlaFfiPython*Callback", "*XlaPython*Callback") },
	GT_XLA_FRAMES,
	{ GT_FRAME_INTERNAL | GT_FRAME_NO_PYTHON, GT_GLOBS("jax::*", "xla::*", "gloo::*"),
	  GT_GLOBS("libjax_common.so", "_jax.so", "xla_extension.so", "xla_*_plugin.so",
		   "libtpu.so") },

	{ GT_FRAME_INTERNAL, .files = GT_GLOBS("*-packages/jax/*", "*-packages/jaxlib/*") },
	{ GT_FRAME_WRAPPER, GT_GLOBS("*wrap*", "cache_miss", "reraise_*", "_*"),
	  .files = GT_GLOBS("*-packages/jax/*") },
	{ 0 },
};

#define ON_THE_GPU                                                                                 \
	"The device has not finished what was queued. If there are several processes, check that " \
	"each is at the same step, since a collective waits like this. Otherwise look for a "      \
	"while_loop that does not end, and for Xid errors in dmesg."

static const struct gt_advice advice[] = {
	{ "peer-not-started",
	  "Start that process, or read its log if it has already ended. Check that num_processes "
	  "counts the processes that exist, and that all have the same coordinator_address." },
	{ "collective-member-missing",
	  "Make every process run the same jitted functions in the same order. Give all the same "
	  "number of batches, and look for code under `if jax.process_index() == 0`." },
	{ "collective-mismatch",
	  "A process has ended or failed while the others go on, so read the end of its log. Make "
	  "every process run the same number of steps.",
	  .function = "xla::DistributedRuntime*Client::Shutdown" },
	{ "collective-mismatch",
	  "Make every process run the same jitted functions in the same order. Look for code under "
	  "`if jax.process_index() == 0`, such as saving or a metric." },
	{ "kernel-blocked",
	  "The computation cannot end before its host callback returns. Give that wait a timeout, "
	  "or fetch the data outside the jitted function and pass it in.",
	  .function = "*Python*Callback" },
	{ "kernel-blocked", ON_THE_GPU },
	{ "loop-not-ending", "If a call should not take this long, check the condition of the "
			     "while_loop for NaN, and have it count its iterations too." },
	{ "wait-overdue", ON_THE_GPU, .function = "xla::gpu::*" },
	{ "wait-overdue", ON_THE_GPU, .function = "*Ready*" },
	{ "fork-after-start", "Start children with multiprocessing.get_context(\"spawn\"). JAX's "
			      "threads do not survive fork()." },
	{ 0 },
};

static const char *api_of(const struct gt_thread *thread)
{
	const struct gt_python_frame *callee = gt_thread_user_callee(thread);
	if (GT_MATCHES(thread->entry, "jax::P*Function::Call", "*::PyLoadedExecutable::*"))
		return "jit";
	if (callee)
		return callee->function;
	return GT_MATCHES(thread->entry, "*::PyArray*", "*::PyHostValue::*", "*Ready*")
		       ? "block_until_ready"
		       : NULL;
}

static void annotate(struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads) {
		if (thread->entry_facts.vocabulary != &gt_framework_jax.vocabulary)
			continue;
		thread->api = api_of(thread);
		const struct gt_step *step = gt_process_step_of(process, thread);
		struct gt_node *first = step ? gt_at(step->nodes, 0) : NULL;
		if (first)
			first->makes_group = g_str_equal(first->op, "initialize");
	}
}

const struct gt_framework gt_framework_jax = {
	.id = "jax",
	.vocabulary = { "JAX", .advice = advice },
	.files = &files,
	.frames = frames,
	.namespace = "jax::",
	.starts_pools = true,
	.decode = gt_jax_decode,
	.annotate = annotate,
};
