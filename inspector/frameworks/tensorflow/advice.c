/* What to do about a finding, in TensorFlow's terms. */
#include "inspector/frameworks/tensorflow/decoder.h"

#define STRATEGY "*/tensorflow/python/distribute/*"
#define COORDINATOR "*/distribute/coordinator/*"
#define SAVE_ON_ALL                                                                                \
	"Save on every worker, and give all but the chief a temporary directory. Reading a "       \
	"synchronised variable is a collective."

const struct gt_advice gt_tf_advice[] = {
	{ "peer-not-started",
	  "Start that task, or read its log if it has already ended. Every task in the \"cluster\" "
	  "of TF_CONFIG needs a server, so leave out one that has none, such as an evaluator.",
	  .inside = STRATEGY },
	{ "peer-gone",
	  "Start that task again with the same TF_CONFIG; the coordinator then goes on. Read the "
	  "end of its log, and look for an out-of-memory kill in dmesg.",
	  .inside = COORDINATOR },
	{ "collective-member-missing", SAVE_ON_ALL, .inside = "*/tensorflow/python/checkpoint/*" },
	{ "collective-member-missing", SAVE_ON_ALL, .inside = "*keras/*saving/*" },
	{ "collective-member-missing", SAVE_ON_ALL, .inside = "*/saved_model/save.py" },
	{ "collective-member-missing",
	  "In eager mode the replicas of MirroredStrategy run one after another, so they never "
	  "meet in a collective. Call tf.distribute.get_replica_context().all_reduce() instead, or "
	  "wrap the step in tf.function and give each replica an ordering_token of its own.",
	  .inside = "*/distribute/mirrored_run.py", .function = "run" },
	{ "collective-member-missing",
	  "Make every task reach that barrier. Look for code that only some of them run.",
	  .function = "TFE_WaitAtBarrier" },
	{ "collective-mismatch", SAVE_ON_ALL, .inside = "*/tensorflow/python/checkpoint/*" },
	{ "collective-mismatch", SAVE_ON_ALL, .inside = "*keras/*saving/*" },
	{ "input-starved",
	  "Start a WorkerServer for that dispatcher, or read the logs of its workers.",
	  .function = "*::DataServiceClient::*" },
	{ "input-starved",
	  "Check that file and the mount that holds it, or leave it out of the list.",
	  .function = "*FileSystem::NewRandomAccessFile" },
	{ "input-starved",
	  "An iterator that is no longer used still waits for what it has begun to prefetch. Give "
	  "that wait a timeout, and let the generator return then.",
	  .function = "*::IteratorResource::~*" },
	{ "input-starved",
	  "Give that wait a timeout, and let the generator return or raise when it ends.",
	  .function = "*PyFuncOp::Compute" },
	{ "pool-task-lost",
	  "Look in dmesg for a worker that crashed or was killed for its memory. Lower `workers` "
	  "or `max_queue_size`, or pass use_multiprocessing=False.",
	  .inside = "*keras/*" },
	{ "filter-drops-all", "Check the filter's condition. Call filter() before repeat(), so "
			      "that an empty result ends the epoch." },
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
