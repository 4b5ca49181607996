/*
 * Who waits for each graph. A caller that blocks leaves the call frame on its stack. Otherwise
 * the done callback leads, through closures that wrap one another, to whoever will be told.
 */
#include "inspector/frameworks/tensorflow/decoder.h"

enum {
	MOST_CLOSURES = 256
};
#define USUAL_CLOSURE (16 * GT_WORD)
#define LARGEST_CLOSURE (128 * GT_WORD)

static bool claim_thread(const struct gt_tf_decoder *decoder, struct gt_step *step,
			 uint64_t pointer)
{
	const struct gt_sample *sample = gt_tf_stack_owner(decoder, pointer);
	const struct gt_thread *thread = gt_look_thread(decoder->look, sample);
	if (!sample || pointer < sample->stack_start || thread->wait == GT_WAIT_WORK)
		return false;
	step->caller = sample->tid;
	step->caller_depth = gt_stack_depth(sample, pointer);
	// A callback may point to where the application wants the results, outside its call.
	if (thread->role == GT_ROLE_APPLICATION && thread->entry)
		step->caller_depth = MAX(step->caller_depth, thread->entry_depth + 1);
	return true;
}

/* Without a header, a closure's end is unknown, so only kernels that can run a graph may match. */
static bool may_run_a_graph(const struct gt_tf_running_kernel *kernel)
{
	enum gt_action action = gt_tf_running_node(kernel)->action;
	return kernel->is_async && !gt_action_uses_resource(action) &&
	       action != GT_ACTION_RECEIVE && action != GT_ACTION_COLLECTIVE;
}

static bool claim_kernel(const struct gt_tf_decoder *decoder, struct gt_step *step,
			 uint64_t pointer)
{
	for (unsigned index = 0; index < decoder->runs->len; index++) {
		const struct gt_tf_run *run = decoder->runs->pdata[index];
		gt_each(struct gt_tf_running_kernel, kernel, run->kernels)
			if (run->step != step && pointer && may_run_a_graph(kernel) &&
			    (pointer == kernel->async_state ||
			     gt_tf_is_context_of(kernel, pointer))) {
				step->parent_step = index;
				step->parent_node = kernel->node;
				return true;
			}
	}
	return false;
}

static bool claim_stage(struct gt_tf_decoder *decoder, struct gt_step *step, uint64_t pointer)
{
	// A pipeline gives its functions negative ids. In any other step the pointer is stale.
	if ((int64_t)step->id > 0 || gt_tf_kind_of(decoder, pointer) != GT_TF_ITERATOR)
		return false;
	step->stage = pointer;
	return true;
}

/* glibc's header bounds a closure exactly; elsewhere some of its neighbour may be read too. */
static uint64_t closure_size(const struct gt_tf_decoder *decoder, uint64_t closure)
{
	uint64_t chunk = gt_tf_word(decoder, closure - GT_WORD) & ~UINT64_C(7);
	bool is_header =
		chunk >= 4 * GT_WORD && chunk <= LARGEST_CLOSURE && chunk % (2 * GT_WORD) == 0;
	return is_header ? chunk - GT_WORD : USUAL_CLOSURE;
}

static bool wraps_a_callback(struct gt_tf_decoder *decoder, uint64_t object)
{
	const struct gt_mapping *mapping = gt_target_mapping(decoder->target, object);
	int kind = gt_tf_kind_of(decoder, object);
	if (!mapping || !mapping->anonymous ||
	    (kind != GT_CLASS_NONE && kind != GT_TF_CALLBACK_HOLDER) ||
	    gt_tf_stack_owner(decoder, object))
		return false;
	uint64_t size = closure_size(decoder, object);
	gt_each(struct gt_tf_run, run, decoder->runs)
		if (run->callback - object < size)
			return false;
	for (uint64_t at = object; at + GT_TF_FUNCTION_SIZE <= object + size; at += GT_WORD)
		if (gt_tf_is_function(decoder, at))
			return true;
	return false;
}

struct closure {
	uint64_t start, size;
};

struct search {
	struct closure closures[MOST_CLOSURES];
	unsigned count;
};

static void enqueue(const struct gt_tf_decoder *decoder, struct search *search, uint64_t start)
{
	for (unsigned i = 0; i < search->count; i++)
		if (search->closures[i].start == start)
			return;
	if (search->count < MOST_CLOSURES)
		search->closures[search->count++] =
			(struct closure){ start, closure_size(decoder, start) };
}

/* Padding in a closure often holds old stack addresses, so those count only if all else fails. */
static void follow_callback(struct gt_tf_decoder *decoder, const struct gt_tf_run *run,
			    bool may_claim_stage)
{
	struct search search = { .closures = { { run->callback, 2 * GT_WORD } }, .count = 1 };
	for (unsigned i = 0; i < search.count; i++) {
		struct closure closure = search.closures[i];
		for (uint64_t at = closure.start; at < closure.start + closure.size;
		     at += GT_WORD) {
			uint64_t word = gt_tf_word(decoder, at);
			if (claim_kernel(decoder, run->step, word)) {
				run->step->caller = run->step->caller_depth = GT_ABSENT;
				return;
			}
			if (gt_tf_stack_owner(decoder, word)) {
				if (run->step->caller == GT_ABSENT)
					claim_thread(decoder, run->step, word);
			} else if (may_claim_stage && claim_stage(decoder, run->step, word)) {
				run->step->caller = run->step->caller_depth = GT_ABSENT;
				return;
			} else if (gt_tf_is_function(decoder, at) ||
				   wraps_a_callback(decoder, word)) {
				enqueue(decoder, &search, word);
			}
		}
	}
}

/* A thread that waits for a function to end is the caller of some step. */
static bool lacks_its_step(const struct gt_tf_decoder *decoder, const struct gt_sample *sample)
{
	if (gt_look_thread(decoder->look, sample)->role != GT_ROLE_APPLICATION ||
	    GT_SAMPLE_FIND(sample, "tensorflow::ProcessFunctionLibraryRuntime::RunSync*") ==
		    GT_ABSENT)
		return false;
	gt_each(struct gt_tf_run, run, decoder->runs)
		if (run->step->caller == sample->tid)
			return false;
	return true;
}

/* Half of all eager steps have negative ids too, so an old pointer can give one to a stage. */
static void reclaim(struct gt_tf_decoder *decoder, const struct gt_tf_run *run, int tid)
{
	struct gt_step before = *run->step;
	follow_callback(decoder, run, false);
	if (run->step->caller == tid)
		run->step->stage = 0;
	else
		*run->step = before;
}

void gt_tf_find_callers(struct gt_tf_decoder *decoder)
{
	gt_each(struct gt_tf_run, run, decoder->runs) {
		if (!run->callback)
			continue;
		uint64_t call_frame = gt_tf_word(decoder, run->executor_field - GT_WORD);
		// Executor::Run() captures its result and a notification, both on the stack.
		if (!claim_thread(decoder, run->step, call_frame) &&
		    !claim_thread(decoder, run->step, gt_tf_word(decoder, run->callback)))
			follow_callback(decoder, run, true);
	}
	gt_each(struct gt_sample, sample, decoder->look->samples)
		gt_each(struct gt_tf_run, run, decoder->runs)
			if (run->step->stage && lacks_its_step(decoder, sample))
				reclaim(decoder, run, sample->tid);
}
