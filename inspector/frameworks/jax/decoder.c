/*
 * A device runs its computations in order, so a thread that waits for a result waits for whatever
 * is running now. That is told from the stacks: a collective, a host callback, a loop or a GPU.
 */
#include "inspector/frameworks/jax/decoder.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/freestanding/limits.h"
#include "inspector/decode/cxx/classes.h"
#include "inspector/decode/cxx/stl.h"
#include "inspector/decode/python/objects.h"
#include "inspector/decode/python/python.h"
#include "inspector/decode/store.h"
#include "inspector/frameworks/exchanges.h"

#define JOB "process"
#define WORLD "0"

enum {
	CLIQUE_KEY = GT_CLASS_FIRST_KNOWN,
	WHILE_LOOP,
};

static const struct gt_class_row classes[] = {
	{ "N3xla9CliqueKeyE", CLIQUE_KEY },
	{ "N3xla3cpu10WhileThunkE", WHILE_LOOP },
	{ 0 },
};

struct decoder {
	const struct gt_look *look;
	struct gt_classes *classes;
	/** Of the processes in the job; GT_ABSENT if there is only this one. */
	int64_t index, count;
};

static void read_distributed_state(struct decoder *decoder, enum gt_depth depth)
{
	const struct gt_look *look = decoder->look;
	if (!look->python || look->process->task || look->process->forked)
		return;
	const struct gt_python_heap *heap = gt_python_heap(look->python);
	g_autoptr(GArray) globals = gt_python_items_new();
	gt_python_module_items(look->python, "jax._src.distributed", globals);
	uint64_t state = gt_python_find_item(heap, globals, "global_state");
	g_autofree char *address =
		gt_python_text(heap, gt_python_attribute(heap, state, "coordinator_address"));
	char *colon = address ? strrchr(address, ':') : NULL;
	if (!colon || depth < GT_DEPTH_RUNTIME)
		return;
	decoder->index = gt_python_small_int(heap, gt_python_attribute(heap, state, "process_id"));
	decoder->count =
		gt_python_small_int(heap, gt_python_attribute(heap, state, "num_processes"));
	*colon = '\0';
	gt_process_set_rank(look->process, JOB, decoder->index);
	if (look->process->task)
		gt_store_decode_server(look, address, (int)strtol(colon + 1, NULL, 10));
}

/* A CPU device's id is its process's index, followed by 11 bits, or by 17 before JAX 0.5. */
static bool add_processes(const struct decoder *decoder, const struct gt_vector *devices, int shift,
			  GArray *ranks)
{
	const struct gt_peek *peek = &decoder->look->target->peek;
	// Ids were twice as wide in older versions. No id comes twice, so two zeros are upper
	// halves.
	bool is_wide = devices->bytes >= 2 * GT_WORD &&
		       !(gt_peek_word(peek, devices->first) >> 32) &&
		       !(gt_peek_word(peek, devices->first + GT_WORD) >> 32);
	size_t width = is_wide ? sizeof(int64_t) : sizeof(int32_t);
	g_array_set_size(ranks, 0);
	for (uint64_t i = 0; i < MIN(devices->bytes / width, GT_MAX_MAP_ENTRIES); i++) {
		int64_t index =
			(int64_t)(gt_peek_number(peek, devices->first + i * width, width) >> shift);
		if (index >= decoder->count)
			return false;
		if (!gt_numbers_have(ranks, index))
			gt_number_add(ranks, index);
	}
	return gt_numbers_have(ranks, decoder->index);
}

/* The key of the devices that take part lies on the stack of the thread that runs a collective. */
static GArray *read_members(const struct decoder *decoder, const struct gt_sample *sample,
			    int frame)
{
	GArray *ranks = gt_all_ranks(0);
	uint64_t word;
	struct gt_vector devices;
	for (uint64_t at = sample->stack_start;
	     at < gt_frame_end(sample, frame) && gt_sample_word(sample, at, &word); at += GT_WORD)
		if (gt_class_of_vptr(decoder->classes, word)->kind == CLIQUE_KEY &&
		    gt_vector_read(&decoder->look->target->peek, at + GT_WORD, &devices) &&
		    (add_processes(decoder, &devices, 11, ranks) ||
		     add_processes(decoder, &devices, 17, ranks)))
			return ranks;
	return g_array_set_size(ranks, 0);
}

static struct gt_node *add_node(const struct decoder *decoder, const struct gt_thread *caller,
				const char *op, const struct gt_sample *sample, int frame)
{
	struct gt_node *node =
		gt_process_add_awaited_node(decoder->look->process, caller, GT_ACTION_COMPUTE, op);
	node->tid = sample->tid;
	node->depth = gt_stack_depth(sample, gt_frame_end(sample, frame));
	return node;
}

static void set_group(const struct decoder *decoder, struct gt_node *node, const GArray *ranks)
{
	gt_node_set_group(node,
			  gt_process_add_ranks(decoder->look->process, WORLD, NULL, JOB, ranks));
}

static bool add_collective(const struct decoder *decoder, const struct gt_thread *caller,
			   const struct gt_sample *sample)
{
	static const char *const ops[][2] = {
		{ "xla::cpu::AllReduceThunk::Execute*", "all_reduce" },
		{ "xla::cpu::AllGatherThunk::Execute*", "all_gather" },
		{ "xla::cpu::AllToAllThunk::Execute*", "all_to_all" },
		{ "xla::cpu::ReduceScatterThunk::Execute*", "reduce_scatter" },
		{ "xla::cpu::CollectivePermuteThunk::Execute*", "ppermute" },
	};
	for (size_t i = 0; decoder->look->process->cluster && i < G_N_ELEMENTS(ops); i++) {
		int frame = GT_SAMPLE_FIND(sample, ops[i][0]);
		if (frame == GT_ABSENT)
			continue;
		g_autoptr(GArray) ranks = read_members(decoder, sample, frame);
		set_group(decoder, add_node(decoder, caller, ops[i][1], sample, frame), ranks);
		return true;
	}
	return false;
}

/* A loop calls its body last, so its own frame is often gone, but a register still points to it. */
static bool is_in_loop(const struct decoder *decoder, const struct gt_sample *sample)
{
	uint64_t word;
	for (uint64_t at = sample->stack_start;
	     at < gt_sample_frames_end(sample) && gt_sample_word(sample, at, &word); at += GT_WORD)
		if (gt_class_of(decoder->classes, word)->kind == WHILE_LOOP)
			return true;
	return GT_SAMPLE_FIND(sample, "xla::*::WhileThunk::*") != GT_ABSENT;
}

static void add_running_work(const struct decoder *decoder, const struct gt_thread *caller,
			     const struct gt_sample *sample)
{
	const struct gt_thread *thread = gt_look_thread(decoder->look, sample);
	int callback = GT_SAMPLE_FIND(sample, "*XlaFfiPython*Callback", "*XlaPython*Callback");
	int executor =
		GT_SAMPLE_FIND(sample, "xla::*::ThunkExecutor::*", "xla::gpu::WhileThunk::*");
	if (add_collective(decoder, caller, sample))
		return;
	if (callback != GT_ABSENT)
		add_node(decoder, caller, "host callback", sample, callback);
	else if (executor != GT_ABSENT && is_in_loop(decoder, sample))
		add_node(decoder, caller, "while_loop", sample, executor)->loop =
			g_strdup("while_loop");
	else if (thread != caller && !thread->python->len &&
		 gt_thread_is_blocked_in(decoder->look->process, thread, GT_FRAME_DEVICE) &&
		 GT_SAMPLE_FIND(sample, "stream_executor::*", "xla::*") != GT_ABSENT)
		add_node(decoder, caller, "computation", sample, 0);
}

/* Once a computation is queued on a GPU, no thread of the host has any part in it. */
static bool has_gpu(const struct gt_look *look)
{
	gt_each(struct gt_stack, stack, look->process->stacks)
		gt_each(struct gt_frame, frame, stack->frames)
			if (GT_MATCHES(frame->module, "xla_cuda_plugin.so", "xla_rocm_plugin.so"))
				return true;
	return false;
}

static void decode_caller(const struct decoder *decoder, const struct gt_sample *sample)
{
	struct gt_thread *caller = gt_look_thread(decoder->look, sample);
	bool is_joining = GT_MATCHES(caller->entry, "*Client::Connect");
	if (decoder->look->process->cluster &&
	    (is_joining || GT_MATCHES(caller->entry, "*Client::Shutdown"))) {
		g_autoptr(GArray) ranks = gt_all_ranks(decoder->count);
		set_group(decoder,
			  gt_process_add_awaited_node(decoder->look->process, caller,
						      GT_ACTION_COLLECTIVE,
						      is_joining ? "initialize" : "shutdown"),
			  ranks);
	} else if (GT_SAMPLE_FIND(sample, "xla::*::ThunkExecutor::*", "xla::gpu::WhileThunk::*") !=
		   GT_ABSENT) {
		add_running_work(decoder, caller, sample);
	} else if (caller->wait == GT_WAIT_CONDITION && caller->object == GT_OBJECT_NONE &&
		   GT_SAMPLE_FIND(sample, "*Compile*", "xla::DistributedRuntime*") == GT_ABSENT) {
		gt_each(struct gt_sample, other, decoder->look->samples)
			if (other != sample)
				add_running_work(decoder, caller, other);
		if (!gt_process_step_of(decoder->look->process, caller) && has_gpu(decoder->look) &&
		    GT_MATCHES(caller->entry, "*Ready*", "*::PyArray*", "*::PyHostValue::*",
			       "*::Await")) {
			caller->wait = GT_WAIT_SPIN;
			caller->timeout_ns = GT_ABSENT;
			gt_text_replace(&caller->wait_name, g_strdup("the GPU"));
		}
	}
}

void gt_jax_decode(const struct gt_look *look, GPtrArray *images, enum gt_depth depth)
{
	(void)images;
	if (look->target->processor->word != GT_WORD)
		return;
	g_autoptr(gt_classes) known = gt_classes_new(look->target, classes);
	struct decoder decoder = { look, known, GT_ABSENT, GT_ABSENT };
	read_distributed_state(&decoder, depth);
	gt_each(struct gt_sample, sample, look->samples)
		if (GT_MATCHES(gt_look_thread(look, sample)->entry, "jax::*", "xla::*"))
			decode_caller(&decoder, sample);
}
