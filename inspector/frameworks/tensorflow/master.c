/*
 * Which distributed step a thread waits for. The session's master runs the step on a thread of
 * its own, which holds one RunGraph request per partition and pointers into its caller's stack.
 */
#include "inspector/frameworks/tensorflow/decoder.h"

#define REQUEST_REACH (32 * GT_WORD)
#define CALLS_REACH (64 * GT_WORD)

enum {
	POINTER_BITS = 47
};

/* The master draws step ids of 57 random bits. */
static bool could_be_step_id(const struct gt_tf_decoder *decoder, uint64_t word)
{
	return word >> 32 != 0 && word >> 57 == 0 && !gt_target_mapping(decoder->target, word);
}

static bool stack_holds(const struct gt_sample *sample, uint64_t lowest, uint64_t spread)
{
	uint64_t word, end = gt_sample_frames_end(sample);
	for (uint64_t at = sample->stack_start; at < end && gt_sample_word(sample, at, &word);
	     at += GT_WORD)
		if (word - lowest < spread)
			return true;
	return false;
}

static uint64_t step_id_in(struct gt_tf_decoder *decoder, const struct gt_sample *master,
			   uint64_t request)
{
	if (gt_tf_kind_of(decoder, request) != GT_TF_RUN_REQUEST)
		return 0;
	// Padding can hold what is left of a pointer, but nearly every id is larger than any.
	uint64_t id = 0;
	for (uint64_t at = request; at < request + REQUEST_REACH && id >> POINTER_BITS == 0;
	     at += GT_WORD) {
		uint64_t word = gt_tf_word(decoder, at);
		if (word > id && could_be_step_id(decoder, word) && stack_holds(master, word, 1))
			id = word;
	}
	return id;
}

static uint64_t find_step_id(struct gt_tf_decoder *decoder, const struct gt_sample *master,
			     int frame)
{
	uint64_t start = gt_sample_frame(master, frame)->sp, end = gt_frame_end(master, frame);
	uint64_t word, id = 0;
	for (uint64_t at = start; !id && at < end && gt_sample_word(master, at, &word);
	     at += GT_WORD)
		id = step_id_in(decoder, master, word);
	// With many partitions the calls have moved to the heap.
	for (uint64_t at = start; !id && at < end && gt_sample_word(master, at, &word);
	     at += GT_WORD)
		for (uint64_t offset = 0; !id && offset < CALLS_REACH; offset += GT_WORD)
			id = step_id_in(decoder, master, gt_tf_word(decoder, word + offset));
	return id;
}

static void note_worker(const struct gt_tf_decoder *decoder, uint64_t name)
{
	struct gt_string task;
	if (gt_string_read(decoder->peek, name, &task))
		gt_each(struct gt_member, member, decoder->look->process->members)
			member->connected |= g_str_equal(member->task, task.text);
}

/* A core holds no sockets, but the calls point to the names of the tasks that they went to. */
static void find_workers(const struct gt_tf_decoder *decoder, const struct gt_sample *master,
			 int frame)
{
	uint64_t word, end = gt_frame_end(master, frame);
	for (uint64_t at = gt_sample_frame(master, frame)->sp;
	     at < end && gt_sample_word(master, at, &word); at += GT_WORD) {
		note_worker(decoder, word);
		for (uint64_t offset = 0; offset < CALLS_REACH; offset += GT_WORD)
			note_worker(decoder, gt_tf_word(decoder, word + offset));
	}
}

void gt_tf_find_master_steps(struct gt_tf_decoder *decoder)
{
	const struct gt_look *look = decoder->look;
	gt_each(struct gt_sample, master, look->samples) {
		int frame = GT_SAMPLE_FIND(
			master, "tensorflow::MasterSession::ReffedClientGraph::RunPartitions*");
		uint64_t id = frame == GT_ABSENT ? 0 : find_step_id(decoder, master, frame);
		if (!id)
			continue;
		if (decoder->target->core)
			find_workers(decoder, master, frame);
		struct gt_thread *waiter = gt_look_thread(look, master);
		gt_each(struct gt_sample, caller, look->samples) {
			struct gt_thread *thread = gt_look_thread(look, caller);
			if (thread->entry &&
			    g_str_has_prefix(thread->entry, "tensorflow::LocalMaster::") &&
			    stack_holds(master, caller->stack_start,
					gt_sample_frames_end(caller) - caller->stack_start))
				waiter = thread;
		}
		waiter->step = id;
	}
}
