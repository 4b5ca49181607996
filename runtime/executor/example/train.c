/* What a worker does: its training loop and, on worker 0, the feeder that applies gradients. */
#include <errno.h>
#include <string.h>
#include <time.h>

#include "runtime/executor/example/example.h"

enum {
	RETRY_PAUSE_MS = 50
};

struct worker {
	const struct process *process;
	uint32_t random;
	uint32_t batches_read;
	float loss;
	int32_t update_count; /**< Only the feeder uses this until it has been joined. */
};

static void sleep_ms(int32_t ms)
{
	struct timespec left = { ms / 1000, ms % 1000 * 1000000L };
	while (ms > 0 && nanosleep(&left, &left) != 0 && errno == EINTR)
		continue;
}

// Uniform in [-1, 1), from a linear congruential generator.
static float next_random(struct worker *worker)
{
	worker->random = worker->random * 1664525U + 1013904223U;
	return (float)(worker->random >> 8) / (1 << 23) - 1;
}

// False at the end of the worker's shard.
static bool read_batch(struct worker *worker, struct ex_tensor *examples, struct ex_tensor *labels)
{
	static const float true_weights[FEATURE_COUNT] = { 2, -3, 0.5F, 1 };
	const struct process *process = worker->process;
	if (process->options->fault == UNEVEN_SHARDS && process->role == WORKER1 &&
	    worker->batches_read++ == GOOD_STEPS)
		return false;

	*examples = (struct ex_tensor){ .type = EX_FLOAT, .count = BATCH_SIZE * FEATURE_COUNT };
	*labels = (struct ex_tensor){ .type = EX_FLOAT, .count = BATCH_SIZE };
	for (uint32_t i = 0; i < examples->count; i++) {
		examples->floats[i] = next_random(worker);
		labels->floats[i / FEATURE_COUNT] +=
			examples->floats[i] * true_weights[i % FEATURE_COUNT];
	}
	return true;
}

static bool run_step(const struct process *process, const struct ex_run *run)
{
	struct ex_error error, previous = { 0 };
	while (!ex_session_run(process->task, run, &error)) {
		if (error.kind == GT_RT_ERROR_EXPECTED)
			return false;
		// Once is enough: nobody may be reading the pipe.
		if (strcmp(error.message, previous.message) != 0)
			complain("%s: %s", process->members[process->role].task, error.message);
		if (!process->options->retry)
			return false;
		previous = error;
		sleep_ms(RETRY_PAUSE_MS);
	}
	return true;
}

static bool fetch_checkpoint(const struct process *process)
{
	struct ex_tensor weights;
	struct ex_run run = { .label = "checkpoint", .results = &weights, .result_count = 1 };
	return run_step(process, &run);
}

// Not inlined and not static, so that it has this very name in the stacks that graphtop shows.
__attribute__((noinline)) bool train_loop(struct worker *worker)
{
	const struct process *process = worker->process;
	const struct options *options = process->options;
	struct ex_tensor arguments[3], results[2];
	struct ex_run run = {
		.label = "train",
		.arguments = arguments,
		.argument_count = EX_COUNT(arguments),
		.results = results,
		.result_count = EX_COUNT(results),
	};
	int32_t step = 0, next_report = 0;
	do {
		if (!read_batch(worker, &arguments[0], &arguments[1])) {
			ex_task_park(process->launcher);
			return true;
		}
		arguments[2] = ex_int32(step);
		if (options->fault == LOST_WAKEUP && step >= GOOD_STEPS)
			run.fault_lose_wakeup = "loss/mean";
		if (options->fault == LOCK_CYCLE && step >= GOOD_STEPS &&
		    !fetch_checkpoint(process))
			return false;
		if (!run_step(process, &run))
			return false;

		worker->loss = results[0].floats[0];
		if (process->role == WORKER0 && step >= next_report) {
			printf("step %d: loss %.3e\n", step, worker->loss);
			next_report = step < INT32_MAX / 4 ? 4 * step + 4 : INT32_MAX;
		}
		step = results[1].ints[0];
		sleep_ms(options->pause_ms);
	} while (step != 0);
	return true;
}

static void *apply_gradients(void *data)
{
	struct worker *worker = data;
	gt_rt_thread_role(GT_RT_ROLE_FEEDER, NULL);
	struct ex_tensor results[2];
	struct ex_run run = { .label = "update", .results = results, .result_count = 2 };
	while (run_step(worker->process, &run)) {
		if (!results[0].ints[0]) {
			worker->update_count = results[1].ints[0];
			return NULL;
		}
	}
	ex_task_stop(
		worker->process->task); // Or the training loop would wait for a token for ever.
	return NULL;
}

bool train(const struct process *process)
{
	struct worker worker = { .process = process, .random = process->role };
	if (process->role != WORKER0)
		return train_loop(&worker);

	pthread_t feeder;
	if (pthread_create(&feeder, NULL, apply_gradients, &worker) != 0) {
		complain("cannot start the feeder thread");
		return false;
	}
	bool ok = train_loop(&worker);
	if (!ok)
		ex_task_stop(process->task);
	pthread_join(feeder, NULL);
	if (!ok || worker.update_count == 0)
		return false;
	printf("%s at step %d: loss %.3e\n", process->options->steps ? "stopped" : "converged",
	       worker.update_count, worker.loss);
	return true;
}
