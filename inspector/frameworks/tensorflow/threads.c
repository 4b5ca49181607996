/* What each thread is to TensorFlow: a caller, a pool worker, a pipeline stage or a helper. */
#include <string.h>

#include "common/base/text.h"
#include "inspector/frameworks/tensorflow/decoder.h"

#define POOL_NAME_REACH (16 * GT_WORD)

/* Calls that wait for work to finish, the most telling first. */
static const char *const entries[] = {
	"tensorflow::LocalMaster::*",
	"tensorflow::GrpcRemoteMaster::*",
	"tensorflow::DirectSession::*Run",
	"tensorflow::DirectSession::RunCallable",
	"tensorflow::DirectSession::Run*",
	"TFE_Execute",
	"TFE_[A-OQ-Z]*",
	"TF_Session*",
	"TF_CloseSession",
	"TF_*Run",
	"TFE_Py_*Execute*",
	"tensorflow::EagerExecute",
	"tensorflow::EagerExecutor::WaitForAllPendingNodes*",
	"tensorflow::TensorHandle::Resolve",
	"tensorflow::LocalTensorHandleData::*WaitReady",
};

int64_t gt_tf_depth(const struct gt_sample *sample, uint64_t stack_address)
{
	return (int64_t)(gt_sample_frames_end(sample) - stack_address);
}

uint64_t gt_tf_frame_end(const struct gt_sample *sample, int index)
{
	uint64_t end = gt_sample_frames_end(sample);
	return index + 1 < (int)sample->frames->len
		       ? MIN(gt_sample_frame(sample, index + 1)->sp, end)
		       : end;
}

bool gt_tf_is_lambda(const char *function)
{
	return GT_MATCHES(function, "*{lambda*", "*::$_*");
}

static size_t entry_rank(const char *function)
{
	size_t rank = 0;
	while (rank < G_N_ELEMENTS(entries) && !GT_MATCHES(function, entries[rank]))
		rank++;
	return rank;
}

/* The outermost call. One that a kernel makes further in belongs to that kernel's story. */
static void find_entry(const struct gt_sample *sample, struct gt_thread *thread)
{
	size_t best = G_N_ELEMENTS(entries);
	for (int i = (int)sample->frames->len - 1; i >= 0; i--) {
		const struct gt_sample_frame *frame = gt_sample_frame(sample, i);
		if (thread->entry && GT_MATCHES(frame->function, "*::Compute*", "_PyEval_*"))
			break;
		size_t rank = entry_rank(frame->function);
		if (rank >= best || gt_tf_is_lambda(frame->function))
			continue;
		if (!thread->entry)
			thread->entry_depth = gt_tf_depth(sample, gt_tf_frame_end(sample, i));
		best = rank;
		g_free(thread->entry);
		thread->entry = g_strdup(frame->function);
	}
}

char *gt_tf_pool_name(struct gt_tf_decoder *decoder, uint64_t pool)
{
	struct gt_string name;
	for (uint64_t at = pool + GT_WORD; at < pool + POOL_NAME_REACH; at += GT_WORD)
		if (gt_string_read(decoder->peek, at, &name) && name.text[0])
			return g_strdup(name.text);
	return g_strdup("unnamed");
}

static bool is_system_code(const struct gt_tf_decoder *decoder, const struct gt_sample_frame *frame)
{
	const struct gt_image *image = gt_target_image(decoder->target, frame->pc);
	return !image || GT_MATCHES(gt_text_basename(image->path), "libc.so*", "libc-2*",
				    "libpthread*", "libstdc++*");
}

/* A worker keeps `this` in a register that the frames below its loop have saved. */
static void decode_pool_worker(struct gt_tf_decoder *decoder, const struct gt_sample *sample,
			       int loop_frame, struct gt_thread *thread)
{
	thread->role = GT_ROLE_POOL;
	uint64_t word;
	for (uint64_t at = gt_tf_frame_end(sample, loop_frame) - GT_WORD;
	     !thread->pool && gt_sample_word(sample, at, &word); at -= GT_WORD)
		if (gt_tf_kind_of(decoder, word) == GT_TF_POOL) {
			thread->pool_id = word;
			thread->pool = gt_tf_pool_name(decoder, word);
		}
	int innermost = 0;
	while (innermost < loop_frame &&
	       is_system_code(decoder, gt_sample_frame(sample, innermost)))
		innermost++;
	if (thread->wait == GT_WAIT_CONDITION &&
	    GT_MATCHES(gt_sample_frame(sample, innermost)->function, "Eigen::*ThreadPoolTempl::W*",
		       "Eigen::EventCount::*"))
		thread->wait = GT_WAIT_WORK;
}

/* "tensorflow::data::PrefetchDatasetOp::Dataset::Iterator" is the stage "Prefetch". */
static char *stage_name(struct gt_tf_decoder *decoder, uint64_t iterator)
{
	g_autofree char *class = gt_tf_class_name(decoder, iterator);
	char *end = strstr(class, "Dataset");
	if (end)
		*end = '\0';
	const char *colon = strrchr(class, ':');
	return g_strdup(colon && colon[1] ? colon + 1 : class);
}

static bool has_stage(const struct gt_thread *thread, uint64_t iterator)
{
	gt_each(struct gt_stage, stage, thread->stages)
		if (stage->address == iterator)
			return true;
	return false;
}

static void find_stages(struct gt_tf_decoder *decoder, const struct gt_sample *sample,
			struct gt_thread *thread)
{
	// The autotuner holds the iterator too, but produces nothing.
	if (GT_SAMPLE_FIND(sample, "tensorflow::data::model::Model::Optimize*") != GT_ABSENT)
		return;
	for (int i = (int)sample->frames->len - 1; i > 0; i--) {
		if (!GT_MATCHES(gt_sample_frame(sample, i)->function, "tensorflow::data::*"))
			continue;
		// A frame's registers are saved by the one that it calls.
		uint64_t start = gt_sample_frame(sample, i - 1)->sp, word;
		for (uint64_t at = gt_tf_frame_end(sample, i) - GT_WORD;
		     at >= start && gt_sample_word(sample, at, &word); at -= GT_WORD)
			if (gt_tf_kind_of(decoder, word) == GT_TF_ITERATOR &&
			    !has_stage(thread, word)) {
				struct gt_stage *stage = gt_thread_add_stage(thread);
				stage->address = word;
				stage->name = stage_name(decoder, word);
			}
	}
}

static bool is_started_by_runtime(const struct gt_tf_decoder *decoder,
				  const struct gt_sample *sample)
{
	int first = (int)sample->frames->len - 1;
	while (first >= 0 && is_system_code(decoder, gt_sample_frame(sample, first)))
		first--;
	if (first < 0 || sample->tid == decoder->target->pid)
		return false;
	const struct gt_sample_frame *frame = gt_sample_frame(sample, first);
	const struct gt_image *image = gt_target_image(decoder->target, frame->pc);
	return GT_MATCHES(gt_text_basename(image->path), "*tensorflow*", "libgpr*", "libgrpc*") ||
	       GT_MATCHES(frame->function, "tensorflow::*", "tsl::*", "grpc_core::*");
}

static bool is_queue_runner(const struct gt_thread *thread)
{
	gt_each(struct gt_python_frame, frame, thread->python)
		if (GT_MATCHES(frame->file, "*/training/queue_runner*.py") &&
		    g_str_equal(frame->function, "_run"))
			return true;
	return false;
}

void gt_tf_decode_threads(struct gt_tf_decoder *decoder)
{
	gt_each(struct gt_sample, sample, decoder->look->samples) {
		struct gt_thread *thread = gt_look_thread(decoder->look, sample);
		int loop_frame = GT_SAMPLE_FIND(sample, "Eigen::*ThreadPoolTempl::WorkerLoop");
		if (loop_frame != GT_ABSENT)
			decode_pool_worker(decoder, sample, loop_frame, thread);
		else if (sample->stop_was_forbidden && !sample->stack_bytes &&
			 sample->tid != decoder->target->pid && !thread->python_name)
			thread->role = GT_ROLE_POOL; // the only kind that computes for long
		else if (is_started_by_runtime(decoder, sample))
			thread->role = GT_ROLE_HELPER;
		else if (is_queue_runner(thread))
			thread->role = GT_ROLE_FEEDER;

		if (GT_SAMPLE_FIND(sample, "tensorflow::GrpcServer::Join", "TF_ServerJoin") !=
		    GT_ABSENT) {
			thread->wait = GT_WAIT_SERVER;
			thread->owner = GT_ABSENT;
		} else if (thread->role == GT_ROLE_APPLICATION || thread->python->len) {
			find_entry(sample, thread);
		}
		find_stages(decoder, sample, thread);
	}
}

const struct gt_sample *gt_tf_stack_owner(const struct gt_tf_decoder *decoder, uint64_t address)
{
	const struct gt_mapping *mapping = gt_target_mapping(decoder->target, address);
	gt_each(struct gt_sample, sample, decoder->look->samples)
		if (mapping &&
		    sample->stack_start - mapping->start < mapping->end - mapping->start &&
		    address < gt_sample_frames_end(sample))
			return sample;
	return NULL;
}
