/*
 * Graphs that are being executed. An ExecutorState gives up its done callback before it is freed,
 * and its count of outstanding ops is then zero. So one that has both is alive, whatever the
 * allocator does with freed memory.
 */
#include "common/freestanding/tensorflow/cluster.h"
#include "inspector/frameworks/tensorflow/decoder.h"
#include "inspector/model/schema.h"

#define STATE_REACH (64 * GT_WORD)
#define RENDEZVOUS_REACH (17 * GT_WORD)
#define PROPAGATOR_REACH (16 * GT_WORD)
#define POOL_REACH (4 * GT_WORD)

struct gt_tf_run *gt_tf_add_run(struct gt_tf_decoder *decoder)
{
	struct gt_tf_run *run = g_new0(struct gt_tf_run, 1);
	run->step = gt_process_add_step(decoder->look->process);
	run->kernels = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(decoder->runs, run);
	return run;
}

void gt_tf_run_free(void *data)
{
	struct gt_tf_run *run = data;
	gt_tf_graph_clear(&run->graph);
	g_ptr_array_unref(run->kernels);
	g_free(run);
}

char *gt_tf_name_device(struct gt_tf_decoder *decoder, uint64_t device)
{
	struct gt_string name;
	return gt_tf_device_name(decoder->peek, device, &name) ? g_strdup(name.text) : NULL;
}

static bool is_executor(struct gt_tf_decoder *decoder, uint64_t address)
{
	return gt_tf_kind_of(decoder, address) == GT_TF_EXECUTOR;
}

/* Flags follow the runner, and with their stale padding they can look like a code pointer. */
static bool is_runner(struct gt_tf_decoder *decoder, uint64_t address)
{
	if (!gt_tf_is_function(decoder, address))
		return false;
	uint64_t invoker = gt_tf_word(decoder, address + 3 * GT_WORD);
	struct gt_image *image = gt_target_image(decoder->target, invoker);
	return image &&
	       (!gt_image_elf(decoder->target, image) ||
		gt_elf_function_start(image->elf, invoker - image->bias) == invoker - image->bias);
}

struct state {
	uint64_t executor, executor_field, runner, propagator, step_id;
};

static uint64_t find_runner(struct gt_tf_decoder *decoder, uint64_t callback)
{
	for (uint64_t at = callback - GT_TF_FUNCTION_SIZE; at > callback - STATE_REACH;
	     at -= GT_WORD)
		if (is_runner(decoder, at))
			return at;
	return 0;
}

static uint64_t find_propagator(struct gt_tf_decoder *decoder, uint64_t runner, uint64_t callback)
{
	for (uint64_t at = runner + GT_TF_FUNCTION_SIZE; at < callback; at += GT_WORD)
		if (is_executor(decoder, gt_tf_word(decoder, at) - GT_WORD))
			return at;
	return 0;
}

/* 2.x points at the executor's first member. Unset members may still point at other executors. */
static bool read_state_2(const struct gt_tf_decoder *decoder, uint64_t callback,
			 struct state *state)
{
	uint64_t first_member = gt_tf_word(decoder, state->propagator);
	state->executor = first_member - GT_WORD;
	state->step_id = gt_tf_word(decoder, state->propagator + GT_WORD);
	for (uint64_t at = state->runner - GT_WORD; at > callback - STATE_REACH; at -= GT_WORD)
		if (gt_tf_word(decoder, at) == first_member) {
			state->executor_field = at;
			// From further away, it is a freed state that lies before another function.
			return callback - state->propagator <= PROPAGATOR_REACH;
		}
	return false;
}

/* A function that needs no rendezvous leaves its step id unknown. */
static uint64_t step_id_before(struct gt_tf_decoder *decoder, uint64_t executor_field)
{
	for (uint64_t at = executor_field - GT_WORD; at >= executor_field - RENDEZVOUS_REACH;
	     at -= GT_WORD) {
		uint64_t id = gt_tf_word(decoder, at - GT_WORD);
		if (gt_tf_kind_of(decoder, gt_tf_word(decoder, at)) == GT_TF_RENDEZVOUS && id &&
		    !gt_target_mapping(decoder->target, id))
			return id;
	}
	return 0;
}

static bool read_state_1(struct gt_tf_decoder *decoder, uint64_t callback, struct state *state)
{
	for (uint64_t at = state->runner - GT_WORD; at >= state->runner - 5 * GT_WORD;
	     at -= GT_WORD)
		if (is_executor(decoder, gt_tf_word(decoder, at))) {
			state->executor = gt_tf_word(decoder, at);
			state->executor_field = at;
			state->step_id = step_id_before(decoder, at);
			return callback - state->runner <= 8 * GT_WORD;
		}
	return false;
}

/*
 * In order: the step id, the rendezvous, the executor, the runner, then in 2.x a propagator that
 * repeats the executor and the step id, and the done callback.
 */
static bool read_state(struct gt_tf_decoder *decoder, uint64_t callback, struct state *ret)
{
	*ret = (struct state){ .runner = find_runner(decoder, callback) };
	if (!ret->runner)
		return false;
	ret->propagator = find_propagator(decoder, ret->runner, callback);
	return ret->propagator ? read_state_2(decoder, callback, ret)
			       : read_state_1(decoder, callback, ret);
}

/* The runner captures a thread::ThreadPool, one of whose first members is Eigen's pool. */
static void find_pool(struct gt_tf_decoder *decoder, uint64_t runner, struct gt_step *step)
{
	uint64_t closure = gt_tf_word(decoder, runner);
	const uint64_t captures[] = { runner, runner + GT_WORD, closure + 2 * GT_WORD };
	for (uint64_t offset = 0; offset < POOL_REACH; offset += GT_WORD)
		for (size_t i = 0; i < G_N_ELEMENTS(captures); i++) {
			uint64_t pool =
				gt_tf_word(decoder, gt_tf_word(decoder, captures[i]) + offset);
			if (gt_tf_kind_of(decoder, pool) == GT_TF_POOL) {
				step->pool_id = pool;
				step->pool = gt_tf_pool_name(decoder, pool);
				return;
			}
		}
}

static bool is_alive(const struct gt_tf_decoder *decoder, uint64_t callback, int64_t *outstanding)
{
	*outstanding = (int64_t)gt_tf_word(decoder, callback + GT_TF_FUNCTION_SIZE);
	return *outstanding > 0 && *outstanding <= GT_MAX_GRAPH_NODES &&
	       gt_tf_is_function(decoder, callback);
}

struct gt_step *gt_tf_read_idle_graph(struct gt_tf_decoder *decoder, uint64_t executor)
{
	struct gt_tf_run idle = { .step = gt_record_new(&gt_step_record) };
	if (!gt_tf_read_graph(decoder, &idle, gt_tf_graph_of_executor, executor))
		g_clear_pointer(&idle.step, gt_step_record.free);
	gt_tf_graph_clear(&idle.graph);
	return idle.step;
}

void gt_tf_find_runs(struct gt_tf_decoder *decoder)
{
	for (unsigned i = 0; i < decoder->done_callbacks->len; i++) {
		uint64_t callback = gt_tf_address_at(decoder->done_callbacks, i);
		struct state state;
		int64_t outstanding;
		if (gt_tf_stack_owner(decoder, callback) ||
		    !is_alive(decoder, callback, &outstanding) ||
		    !read_state(decoder, callback, &state))
			continue;
		struct gt_tf_run *run = gt_tf_add_run(decoder);
		run->executor = state.executor;
		run->callback = callback;
		run->runner = state.runner;
		run->propagator = state.propagator;
		run->executor_field = state.executor_field;
		run->step->id = state.step_id;
		run->step->address = callback;
		run->step->outstanding = outstanding;
		run->step->device =
			gt_tf_name_device(decoder, gt_tf_word(decoder, state.executor + GT_WORD));
		find_pool(decoder, state.runner, run->step);
		// An unreadable graph matters only if the step stalls. It may just have ended.
		run->step->uncertain =
			!gt_tf_read_graph(decoder, run, gt_tf_graph_of_executor, state.executor);
	}
}
