/* What to do about a finding, in TensorFlow's terms. */
#include "inspector/frameworks/tensorflow/decoder.h"

const struct gt_advice gt_tf_advice[] = {
	{ "peer-not-started",
	  "Start that task, or read its log if it has already ended. If this one does not need it, "
	  "leave it out with ConfigProto(device_filters=...).",
	  .inside = "*/client/session.py" },
	{ "collective-mismatch",
	  "Make every member run the same collectives with the same keys in the same order. Look "
	  "for code that only some workers run, such as saving, logging or a metric under `if "
	  "chief`." },
	{ "collective-member-missing",
	  "Give every worker the same number of steps: repeat the dataset and set steps_per_epoch. "
	  "If a member is not running, read its log." },
	{ "replica-missing",
	  "Give every worker the same number of steps, or stop them together (StopAtStepHook)." },
	{ "replicas-too-few",
	  "Set replicas_to_aggregate to at most the number of workers. A gradient for an old step "
	  "is dropped, so do not pass num_tokens=0 if workers can fall behind." },
	{ "replicas-out-of-step",
	  "Make all workers run the same training ops in the same order. Several "
	  "SyncReplicasOptimizers also share one token queue; use one optimizer, or train "
	  "asynchronously." },
	{ "gradients-not-taken",
	  "Pass optimizer.make_session_run_hook(is_chief) to every worker's session, and keep the "
	  "chief running: it is the one that aggregates." },
	{ "resource-not-fed",
	  "Run the op that fills it as often as the one that takes from it; for an input queue, "
	  "call tf.train.start_queue_runners. Close a queue when its producer ends." },
	{ "thread-pool-exhausted",
	  "Do not run a step from inside a py_func. Otherwise raise inter_op_parallelism_threads "
	  "above the number of kernels that block at once." },
	{ "loop-not-ending", "If a step should not take this long, check the loop's condition for "
			     "NaN or overflow, and set maximum_iterations." },
	{ "dead-branch-fetched",
	  "Fetch a value that exists on both branches: join them with Merge, or use tf.cond and "
	  "fetch its result instead of a tensor from inside it." },
	{ "node-never-ran",
	  "The graph is not at fault: the executor lost a ready node. Report this with "
	  "TensorFlow's version and the processor. One inter-op thread may avoid the race." },
	{ 0 },
};
