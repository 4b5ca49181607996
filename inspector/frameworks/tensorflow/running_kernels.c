/*
 * Finds the running kernels. Each has an OpKernelContext::Params, which holds {OpKernel *,
 * DeviceBase *} side by side, and an OpKernelContext, which holds {Status, Params *}. For a
 * synchronous kernel a stack holds or points to them. For an asynchronous one both are in an
 * AsyncState.
 */
#include "common/base/text.h"
#include "inspector/frameworks/tensorflow/decoder.h"

#define PARAMS_HEAD (8 * GT_WORD)   // from the step id to the kernel, at most
#define PARAMS_REACH (64 * GT_WORD) // from the kernel to the end
#define CLOSURE_REACH (10 * GT_WORD)
#define CONTEXT_REACH (40 * GT_WORD) // from the tail of Params
#define CONTEXT_HEAD (4 * GT_WORD)
#define SAVED_INPUTS_REACH (19 * GT_WORD)

static bool is_kernel_field(struct gt_tf_decoder *decoder, uint64_t field)
{
	if (gt_tf_kind_of(decoder, gt_tf_word(decoder, field)) != GT_TF_KERNEL)
		return false;
	enum gt_tf_kind next = gt_tf_kind_of(decoder, gt_tf_word(decoder, field + GT_WORD));
	return next == GT_TF_DEVICE || next == GT_TF_LOCAL_DEVICE;
}

/* The address of the first word in a range whose value lies in another range, or 0. */
static uint64_t find_word(const struct gt_tf_decoder *decoder, uint64_t start, uint64_t size,
			  uint64_t lowest, uint64_t spread)
{
	for (uint64_t at = start; at < start + size; at += GT_WORD)
		if (gt_tf_word(decoder, at) - lowest < spread)
			return at;
	return 0;
}

bool gt_tf_is_context_of(const struct gt_tf_running_kernel *kernel, uint64_t address)
{
	return kernel->params_field && kernel->params_field - address <= CONTEXT_HEAD;
}

/* Params point to the runner inside their ExecutorState. Freed ones may name its successor. */
static bool find_node(struct gt_tf_decoder *decoder, struct gt_tf_running_kernel *kernel,
		      bool check_id)
{
	uint64_t field = kernel->kernel_field, op_kernel = gt_tf_word(decoder, field);
	gt_each(struct gt_tf_run, run, decoder->runs) {
		if (!run->callback ||
		    (check_id && run->step->id &&
		     !find_word(decoder, field - PARAMS_HEAD, PARAMS_HEAD, run->step->id, 1)) ||
		    !find_word(decoder, field, PARAMS_REACH, run->executor_field,
			       run->callback - run->executor_field))
			continue;
		for (unsigned node = 0; node < run->graph.node_count; node++)
			if (run->graph.nodes[node].kernel == op_kernel) {
				kernel->run = run;
				kernel->node = node;
				return true;
			}
	}
	return false;
}

static void add_kernel(const struct gt_tf_running_kernel *kernel)
{
	g_ptr_array_add(kernel->run->kernels, g_memdup2(kernel, sizeof *kernel));
}

static bool starts_a_chunk(const struct gt_tf_decoder *decoder, uint64_t address)
{
	uint64_t size = gt_tf_word(decoder, address - GT_WORD);
	return size >= GT_TF_SMALLEST_ASYNC_STATE && size <= GT_TF_LARGEST_ASYNC_STATE;
}

/*
 * An AsyncState starts with the saved inputs, which its Params point to, or just into. Padding can
 * hold an allocator's old pointer to a little before that, so glibc's header counts if it is there.
 */
static uint64_t find_async_state(const struct gt_tf_decoder *decoder, uint64_t params, uint64_t end)
{
	uint64_t lowest = params, lowest_chunk = params;
	for (uint64_t at = params; at < end; at += GT_WORD) {
		uint64_t word = gt_tf_word(decoder, at), start = word & ~(2 * GT_WORD - 1);
		if (word >= params || word < params - SAVED_INPUTS_REACH)
			continue;
		lowest = MIN(lowest, start);
		if (starts_a_chunk(decoder, start))
			lowest_chunk = MIN(lowest_chunk, start);
	}
	return lowest_chunk < params ? lowest_chunk : lowest < params ? lowest : 0;
}

static uint64_t kernel_field_before(struct gt_tf_decoder *decoder, uint64_t tail)
{
	for (uint64_t offset = GT_WORD; offset <= PARAMS_REACH; offset += GT_WORD)
		if (is_kernel_field(decoder, tail - offset))
			return tail - offset;
	return 0;
}

/* Unused members of Params can hold a stale pointer to them, but no OK status precedes that. */
static uint64_t find_context(const struct gt_tf_decoder *decoder, uint64_t kernel_field,
			     uint64_t tail)
{
	for (uint64_t at = tail; at < tail + CONTEXT_REACH; at += GT_WORD)
		if (gt_tf_word(decoder, at) - (kernel_field - PARAMS_HEAD) < PARAMS_HEAD &&
		    gt_tf_word(decoder, at - GT_WORD) <= 1)
			return at;
	return 0;
}

static bool find_async_kernel(struct gt_tf_decoder *decoder, uint64_t kernel_field, uint64_t tail)
{
	struct gt_tf_running_kernel kernel = {
		.is_async = true,
		.kernel_field = kernel_field,
		.params_field = find_context(decoder, kernel_field, tail),
	};
	if (!kernel.params_field || !find_node(decoder, &kernel, true))
		return false;
	kernel.async_state =
		find_async_state(decoder, gt_tf_word(decoder, kernel.params_field), tail);
	add_kernel(&kernel);
	return true;
}

static uint64_t kernel_field_of(struct gt_tf_decoder *decoder, uint64_t params)
{
	for (uint64_t offset = GT_WORD; params % GT_WORD == 0 && offset <= PARAMS_HEAD;
	     offset += GT_WORD)
		if (is_kernel_field(decoder, params + offset))
			return params + offset;
	return 0;
}

enum runner {
	NO_RUNNER,
	EXECUTOR_RUNNER,
	LONE_RUNNER
};

static enum runner runner_of(const struct gt_sample *sample, int frame)
{
	const char *function = gt_sample_frame(sample, frame)->function;
	if (gt_tf_is_lambda(function))
		return NO_RUNNER;
	if (GT_MATCHES(function, "tensorflow::*ExecutorState::Process",
		       "tensorflow::*ExecutorState::ProcessInline",
		       "tensorflow::*ExecutorState::ProcessSync"))
		return EXECUTOR_RUNNER;
	return GT_MATCHES(function, "tensorflow::KernelAndDevice*Op::Run",
			  "tensorflow::*SingleThreadedExecutorImpl::Run")
		       ? LONE_RUNNER
		       : NO_RUNNER;
}

/* An eager op has no graph, so it becomes a step of one node. */
static bool add_lone_run(struct gt_tf_decoder *decoder, struct gt_tf_running_kernel *kernel)
{
	struct gt_tf_run *run = kernel->run = gt_tf_add_run(decoder);
	run->step->address = kernel->kernel_field;
	run->step->device =
		gt_tf_name_device(decoder, gt_tf_word(decoder, kernel->kernel_field + GT_WORD));
	run->step->outstanding = 1;
	run->step->caller = kernel->sample->tid;
	run->step->caller_depth = gt_stack_depth(kernel->sample, kernel->stack_address) - 1;
	run->step->uncertain = !gt_tf_read_graph(decoder, run, gt_tf_graph_of_kernel,
						 gt_tf_word(decoder, kernel->kernel_field));
	return !run->step->uncertain;
}

static bool is_on_thread(const struct gt_tf_running_kernel *kernel)
{
	gt_each(struct gt_tf_running_kernel, known, kernel->run->kernels)
		if (known->node == kernel->node &&
		    (known->sample == kernel->sample || (known->is_async && !known->sample))) {
			// An asynchronous kernel that has not returned from its launch, or Params
			// on the heap that only look like one.
			known->sample = kernel->sample;
			known->stack_address = MAX(known->stack_address, kernel->stack_address);
			known->is_proved = true;
			return true;
		}
	return false;
}

static bool is_in_async_state(const struct gt_tf_decoder *decoder, uint64_t kernel_field)
{
	gt_each(struct gt_tf_run, run, decoder->runs)
		gt_each(struct gt_tf_running_kernel, known, run->kernels)
			if (known->async_state && known->kernel_field == kernel_field)
				return true;
	return false;
}

/* A frame's slots can hold stale values, so these patterns are tried in turn, the safest first. */
enum pattern {
	OWN_CONTEXT, /**< Not an asynchronous kernel's, which may be stale. */
	ANY_CONTEXT, /**< A pointer to Params, after an OK status. */
	ANY_PARAMS,
};

static bool find_params_by(struct gt_tf_decoder *decoder, int frame, enum pattern pattern,
			   struct gt_tf_running_kernel *kernel)
{
	bool want_context = pattern != ANY_PARAMS;
	const struct gt_sample *sample = kernel->sample;
	bool is_running = gt_look_thread(decoder->look, sample)->wait == GT_WAIT_NONE;
	uint64_t word, before = UINT64_MAX, end = gt_frame_end(sample, frame);
	for (uint64_t at = gt_sample_frame(sample, frame)->sp;
	     at < end && gt_sample_word(sample, at, &word); at += GT_WORD, before = word) {
		if (want_context && before > 1)
			continue;
		kernel->params_field = want_context ? at : 0;
		kernel->kernel_field = !want_context && is_kernel_field(decoder, at)
					       ? at
					       : kernel_field_of(decoder, word);
		if (!kernel->kernel_field ||
		    (pattern == OWN_CONTEXT && is_in_async_state(decoder, kernel->kernel_field)))
			continue;
		if (runner_of(sample, frame) == LONE_RUNNER)
			return add_lone_run(decoder, kernel);
		if (find_node(decoder, kernel, !is_running))
			return true;
	}
	return false;
}

static bool find_params(struct gt_tf_decoder *decoder, int frame, enum pattern weakest,
			struct gt_tf_running_kernel *kernel)
{
	for (enum pattern pattern = OWN_CONTEXT; pattern <= weakest; pattern++)
		if (find_params_by(decoder, frame, pattern, kernel))
			return true;
	return false;
}

/* The executor's functions are private, so stripping takes their names, but not their frames. */
static void find_unnamed_kernels(struct gt_tf_decoder *decoder, const struct gt_sample *sample)
{
	if (gt_look_thread(decoder->look, sample)->wait == GT_WAIT_WORK)
		return;
	for (int frame = 0; frame < (int)sample->frames->len; frame++) {
		const struct gt_sample_frame *each = gt_sample_frame(sample, frame);
		struct gt_tf_running_kernel kernel = { .sample = sample,
						       .stack_address = each->sp };
		if (!each->function &&
		    gt_contains(decoder->images, gt_target_image(decoder->target, each->pc)) &&
		    find_params(decoder, frame, ANY_CONTEXT, &kernel) && !is_on_thread(&kernel))
			add_kernel(&kernel);
	}
}

static void find_sync_kernels(struct gt_tf_decoder *decoder, const struct gt_sample *sample)
{
	bool inner_found = false;
	for (int frame = 0; frame < (int)sample->frames->len; frame++) {
		// The executor's frames for one kernel are adjacent; the innermost knows it best.
		if (runner_of(sample, frame) == NO_RUNNER)
			inner_found = false;
		else if (!inner_found) {
			struct gt_tf_running_kernel kernel = {
				.sample = sample,
				.stack_address = gt_sample_frame(sample, frame)->sp
			};
			inner_found = find_params(decoder, frame, ANY_PARAMS, &kernel);
			if (inner_found && !is_on_thread(&kernel))
				add_kernel(&kernel);
		}
	}
}

static bool refers_to_context(const struct gt_tf_decoder *decoder, uint64_t slot,
			      const struct gt_tf_running_kernel *kernel)
{
	uint64_t word = gt_tf_word(decoder, slot);
	return gt_tf_is_context_of(kernel, word) ||
	       (gt_tf_is_function(decoder, slot) &&
		find_word(decoder, word, CLOSURE_REACH, kernel->params_field - CONTEXT_HEAD,
			  CONTEXT_HEAD + 1));
}

/* Returns the outermost frame before any kernel's that refers to the context, or GT_ABSENT. */
static int find_referring_frame(const struct gt_tf_decoder *decoder, const struct gt_sample *sample,
				const struct gt_tf_running_kernel *kernel)
{
	for (int frame = (int)sample->frames->len - 1;
	     frame >= 0 && runner_of(sample, frame) == NO_RUNNER; frame--)
		for (uint64_t at = MAX(gt_sample_frame(sample, frame)->sp, sample->stack_start);
		     at < gt_frame_end(sample, frame); at += GT_WORD)
			if (refers_to_context(decoder, at, kernel))
				return frame;
	return GT_ABSENT;
}

/*
 * Some asynchronous kernels hand their context, in a closure, to a thread that then blocks. That
 * thread has it near the start of its stack. The one that began the kernel may have it further in.
 */
static void find_helper(const struct gt_tf_decoder *decoder, struct gt_tf_running_kernel *kernel)
{
	int fewest_callers = INT_MAX;
	gt_each(struct gt_sample, sample, decoder->look->samples) {
		const struct gt_thread *thread = gt_look_thread(decoder->look, sample);
		if (thread->role == GT_ROLE_APPLICATION || thread->wait == GT_WAIT_WORK ||
		    thread->wait == GT_WAIT_EVENTS)
			continue;
		int frame = find_referring_frame(decoder, sample, kernel);
		if (frame == GT_ABSENT || (int)sample->frames->len - frame >= fewest_callers)
			continue;
		fewest_callers = (int)sample->frames->len - frame;
		kernel->sample = sample;
		kernel->stack_address = gt_frame_end(sample, frame);
	}
}

/* Stale bytes just past Params can look like a second tail, so each Params is added only once. */
static void find_async_kernels(struct gt_tf_decoder *decoder)
{
	uint64_t last_found = 0;
	for (unsigned i = 0; i < decoder->params_tails->len; i++) {
		uint64_t tail = gt_tf_address_at(decoder->params_tails, i);
		uint64_t kernel_field =
			gt_tf_stack_owner(decoder, tail) ? 0 : kernel_field_before(decoder, tail);
		if (kernel_field && kernel_field != last_found &&
		    find_async_kernel(decoder, kernel_field, tail))
			last_found = kernel_field;
	}
}

/* In real Params, live or not, the functions are bound to the state that holds their runner. */
static bool heap_scan_found_params(struct gt_tf_decoder *decoder)
{
	for (unsigned i = 0; i < decoder->params_tails->len; i++) {
		uint64_t tail = gt_tf_address_at(decoder->params_tails, i);
		uint64_t kernel_field = kernel_field_before(decoder, tail);
		uint64_t state = gt_tf_word(decoder, tail);
		if (kernel_field && state &&
		    find_word(decoder, kernel_field, tail - kernel_field, state + GT_WORD,
			      PARAMS_REACH))
			return true;
	}
	return false;
}

void gt_tf_find_running_kernels(struct gt_tf_decoder *decoder)
{
	if (decoder->runs->len && !heap_scan_found_params(decoder)) {
		g_array_set_size(decoder->params_tails, 0);
		gt_tf_find_params_by_runner(decoder);
	}
	if (decoder->runs->len)
		find_async_kernels(decoder);
	gt_each(struct gt_sample, sample, decoder->look->samples) {
		find_sync_kernels(decoder, sample);
		if (decoder->is_stripped)
			find_unnamed_kernels(decoder, sample);
	}
	gt_each(struct gt_tf_run, run, decoder->runs)
		gt_each(struct gt_tf_running_kernel, kernel, run->kernels) {
			enum gt_action action = gt_tf_op_of(gt_tf_running_node(kernel)->op)->action;
			if (!kernel->sample &&
			    (action == GT_ACTION_ITERATE || action == GT_ACTION_COMPUTE))
				find_helper(decoder, kernel);
		}
}
