/*
 * The graphs, laid out as TensorFlow's SyncReplicasOptimizer does it.
 *
 * "train"   A worker fetches the weights, hands in a gradient and waits for a token.
 * "update"  Worker 0's feeder waits for two gradients, applies their mean and issues two tokens.
 *
 * A token is the number of updates so far, or 0 after the last one. A quick worker may take both
 * tokens of an update, but not of the last, since it stops at the first. So both workers stop.
 */
#include <assert.h>

#include "runtime/executor/example/example.h"

static const float learning_rate = 0.04F;
static const float converged_below = 1e-8F; // The squared length of the mean gradient.

struct draft {
	struct ex_node_def nodes[24];
	uint32_t count;
};

static void add_node(struct draft *graph, const struct ex_node_def *node)
{
	assert(graph->count < EX_COUNT(graph->nodes));
	graph->nodes[graph->count++] = *node;
}

#define NODE(node_name, node_op, ...)                                                              \
	add_node(graph,                                                                            \
		 &(struct ex_node_def){ .name = node_name, .op = node_op, .type = __VA_ARGS__ })
#define FROM(...) .inputs = { __VA_ARGS__ }

static void draft_worker_train(struct draft *graph, const struct options *options)
{
	NODE("examples", "Arg", EX_FLOAT, .index = 0);
	NODE("labels", "Arg", EX_FLOAT, .index = 1);
	NODE("weights/recv", "Recv", EX_FLOAT, .channel = "weights");
	NODE("residuals", "LinearResiduals", EX_FLOAT, FROM("examples", "weights/recv", "labels"));
	NODE("gradient", "LinearGradient", EX_FLOAT, FROM("examples", "residuals"));
	NODE("gradient/send", "Send", EX_FLOAT, FROM("gradient"), .channel = "gradient");
	NODE("token/recv", "Recv", EX_INT32, FROM("^gradient/send"), .channel = "token");
	NODE("loss/sum", "SumSquares", EX_FLOAT, FROM("residuals"));
	NODE("loss/scale", "Const", EX_FLOAT, .value = ex_float(1.0F / BATCH_SIZE));
	NODE("loss/mean", "Mul", EX_FLOAT, FROM("loss/sum", "loss/scale"));
	const char *loss = "loss/mean";
	if (options->fault == DEAD_FETCH) {
		// The loss is fetched from inside a branch, with no Merge after it.
		NODE("step", "Arg", EX_INT32, .index = 2);
		NODE("warmup/steps", "Const", EX_INT32, .value = ex_int32(GOOD_STEPS));
		NODE("warmup/active", "Less", EX_INT32, FROM("step", "warmup/steps"));
		NODE("warmup/switch", "Switch", EX_FLOAT, FROM("loss/mean", "warmup/active"));
		NODE("warmup/loss", "Identity", EX_FLOAT, FROM("warmup/switch:1"));
		loss = "warmup/loss";
	}
	NODE("loss/retval", "Retval", EX_FLOAT, FROM(loss), .index = 0);
	NODE("token/retval", "Retval", EX_INT32, FROM("token/recv"), .index = 1);
}

static void draft_ps_train(struct draft *graph)
{
	NODE("weights/read", "Read", EX_FLOAT, .resource = "weights");
	NODE("weights/send", "Send", EX_FLOAT, FROM("weights/read"), .channel = "weights");
	NODE("gradient/recv", "Recv", EX_FLOAT, .channel = "gradient");
	NODE("gradient/give", "AccumulatorGive", EX_FLOAT, FROM("gradient/recv"),
	     .resource = "gradients");
	NODE("token/take", "Dequeue", EX_INT32, FROM("^gradient/give"), .resource = "tokens");
	NODE("token/send", "Send", EX_INT32, FROM("token/take"), .channel = "token");
}

static void draft_ps_update(struct draft *graph, const struct options *options)
{
	NODE("gradients/take", "AccumulatorTake", EX_FLOAT, .resource = "gradients",
	     .count = WORKER_COUNT);
	NODE("rate", "Const", EX_FLOAT, .value = ex_float(-learning_rate));
	NODE("change", "Mul", EX_FLOAT, FROM("gradients/take", "rate"));
	NODE("weights/apply", "AssignAdd", EX_FLOAT, FROM("change"), .resource = "weights");
	NODE("one", "Const", EX_INT32, .value = ex_int32(1));
	NODE("step", "AssignAdd", EX_INT32, FROM("one", "^weights/apply"),
	     .resource = "global_step");
	if (options->steps) {
		NODE("last_step", "Const", EX_INT32, .value = ex_int32(options->steps));
		NODE("go_on", "Less", EX_INT32, FROM("step", "last_step"));
	} else {
		NODE("slope", "SumSquares", EX_FLOAT, FROM("gradients/take"));
		NODE("flat", "Const", EX_FLOAT, .value = ex_float(converged_below));
		NODE("go_on", "Less", EX_FLOAT, FROM("flat", "slope"));
	}
	NODE("token", "Mul", EX_INT32, FROM("step", "go_on"));
	NODE("tokens/give", "Enqueue", EX_INT32, FROM("token"), .resource = "tokens",
	     .count = WORKER_COUNT);
	NODE("go_on/send", "Send", EX_INT32, FROM("go_on", "^tokens/give"), .channel = "go_on");
	NODE("step/send", "Send", EX_INT32, FROM("step"), .channel = "step");
}

static void draft_worker_update(struct draft *graph)
{
	NODE("go_on/recv", "Recv", EX_INT32, .channel = "go_on");
	NODE("step/recv", "Recv", EX_INT32, .channel = "step");
	NODE("go_on/retval", "Retval", EX_INT32, FROM("go_on/recv"), .index = 0);
	NODE("step/retval", "Retval", EX_INT32, FROM("step/recv"), .index = 1);
}

// The workers lock in opposite orders. They meet in between, so the deadlock needs no luck.
static void draft_ps_checkpoint(struct draft *graph, enum role worker)
{
	static const char *const mutexes[] = { "weights_mutex", "step_mutex" };
	static const char *const arrivals[] = { "worker0_arrived", "worker1_arrived" };
	int own = worker == WORKER1, other = !own;
	NODE("first/lock", "Lock", EX_NONE, .resource = mutexes[own]);
	NODE("here", "Const", EX_INT32, FROM("^first/lock"), .value = ex_int32(1));
	NODE("arrive", "Enqueue", EX_INT32, FROM("here"), .resource = arrivals[own]);
	NODE("meet", "Dequeue", EX_INT32, FROM("^arrive"), .resource = arrivals[other]);
	NODE("second/lock", "Lock", EX_NONE, FROM("^meet"), .resource = mutexes[other]);
	NODE("weights/read", "Read", EX_FLOAT, FROM("^second/lock"), .resource = "weights");
	NODE("second/unlock", "Unlock", EX_NONE, FROM("^weights/read"), .resource = mutexes[other]);
	NODE("first/unlock", "Unlock", EX_NONE, FROM("^second/unlock"), .resource = mutexes[own]);
	NODE("weights/send", "Send", EX_FLOAT, FROM("weights/read", "^first/unlock"),
	     .channel = "weights");
}

static void draft_worker_checkpoint(struct draft *graph)
{
	NODE("weights/recv", "Recv", EX_FLOAT, .channel = "weights");
	NODE("weights/retval", "Retval", EX_FLOAT, FROM("weights/recv"), .index = 0);
}

// Add this process's side of each graph that @p worker runs.
static bool add_graphs(const struct process *process, enum role worker, struct ex_error *error)
{
	struct draft training = { 0 }, update = { 0 }, checkpoint = { 0 };
	if (process->role == PS) {
		draft_ps_train(&training);
		draft_ps_update(&update, process->options);
		draft_ps_checkpoint(&checkpoint, worker);
	} else {
		draft_worker_train(&training, process->options);
		draft_worker_update(&update);
		draft_worker_checkpoint(&checkpoint);
	}
	const char *peer = process->members[process->role == PS ? worker : PS].task;
	const struct ex_graph_def graphs[] = {
		{ "train", peer, training.nodes, training.count },
		{ "update", peer, update.nodes, update.count },
		{ "checkpoint", peer, checkpoint.nodes, checkpoint.count },
	};
	for (size_t i = 0; i < EX_COUNT(graphs); i++) {
		if (!ex_task_add_graph(process->task, &graphs[i], error))
			return false;
	}
	return true;
}

static bool add_resources(struct ex_task *task, const struct ex_resource_def *resources,
			  size_t count, struct ex_error *error)
{
	for (size_t i = 0; i < count; i++) {
		if (!ex_task_add_resource(task, &resources[i], error))
			return false;
	}
	return true;
}

bool build_model(const struct process *process, struct ex_error *error)
{
	static const struct ex_resource_def for_training[] = {
		{ "weights", EX_VARIABLE, .value = { .type = EX_FLOAT, .count = FEATURE_COUNT } },
		{ "global_step", EX_VARIABLE, .value = { .type = EX_INT32, .count = 1 } },
		{ "gradients", .kind = EX_ACCUMULATOR },
		{ "tokens", EX_QUEUE, .capacity = WORKER_COUNT },
	};
	static const struct ex_resource_def for_checkpoints[] = {
		{ "weights_mutex", .kind = EX_MUTEX },
		{ "step_mutex", .kind = EX_MUTEX },
		{ "worker0_arrived", EX_QUEUE, .capacity = 1 },
		{ "worker1_arrived", EX_QUEUE, .capacity = 1 },
	};
	if (process->role != PS)
		return add_graphs(process, process->role, error);
	if (process->options->fault == LOCK_CYCLE &&
	    !add_resources(process->task, for_checkpoints, EX_COUNT(for_checkpoints), error))
		return false;
	return add_resources(process->task, for_training, EX_COUNT(for_training), error) &&
	       add_graphs(process, WORKER0, error) && add_graphs(process, WORKER1, error);
}
