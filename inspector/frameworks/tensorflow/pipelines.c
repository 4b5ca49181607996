/* The stages of input pipelines that threads are in. */
#include <string.h>

#include "common/base/text.h"
#include "inspector/frameworks/tensorflow/decoder.h"

#define ITERATOR_REACH (48 * GT_WORD)

/*
 * A strategy's iterator hands elements from its own thread to those of the devices, and is no stage
 * of TensorFlow's. These stand in for the addresses of its two ends.
 */
enum {
	RELAY_CONSUMER = 1,
	RELAY_PRODUCER,
};

/* "tensorflow::data::PrefetchDatasetOp::Dataset::Iterator" is the stage "Prefetch". */
static char *stage_name(struct gt_tf_decoder *decoder, uint64_t iterator)
{
	g_autofree char *class = gt_class_name_of(decoder->classes, iterator);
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

/* An iterator's parent is a pointer to an iterator too, but does not point back. */
static bool is_input_of(const struct gt_tf_decoder *decoder, uint64_t input, uint64_t iterator)
{
	return gt_tf_word(decoder, gt_class_find_member(decoder->classes, input, ITERATOR_REACH,
							GT_TF_ITERATOR)) == iterator;
}

/* A filter has {its input, how many elements it has let pass, how many it has dropped}. */
static void read_filter(const struct gt_tf_decoder *decoder, struct gt_stage *stage)
{
	for (uint64_t at = stage->address; at < stage->address + ITERATOR_REACH; at += GT_WORD) {
		uint64_t passed = gt_tf_word(decoder, at + GT_WORD),
			 dropped = gt_tf_word(decoder, at + 2 * GT_WORD);
		if (gt_tf_kind_of(decoder, gt_tf_word(decoder, at)) == GT_TF_ITERATOR &&
		    passed <= UINT32_MAX && dropped <= UINT32_MAX &&
		    is_input_of(decoder, gt_tf_word(decoder, at), stage->address)) {
			stage->passed = (int64_t)passed;
			stage->dropped = (int64_t)dropped;
			return;
		}
	}
}

static char *find_dispatcher(const struct gt_tf_decoder *decoder, const struct gt_sample *sample)
{
	uint64_t word;
	struct gt_string address;
	for (uint64_t at = sample->stack_start;
	     at < gt_sample_frames_end(sample) && gt_sample_word(sample, at, &word);
	     at += GT_WORD) {
		bool is_client = gt_tf_kind_of(decoder, word) == GT_TF_SERVICE_CLIENT;
		for (uint64_t member = word; is_client && member < word + ITERATOR_REACH;
		     member += GT_WORD)
			if (gt_string_read(decoder->peek, member, &address) &&
			    GT_MATCHES(address.text, "*:[0-9]*"))
				return g_strdup(address.text);
	}
	return NULL;
}

/* The service's workers are elsewhere, and one may yet come. */
static void decode_service_wait(const struct gt_tf_decoder *decoder, const struct gt_sample *sample,
				struct gt_thread *thread)
{
	if (thread->wait != GT_WAIT_CONDITION ||
	    GT_SAMPLE_FIND(sample, "*::DataServiceClient::GetNext",
			   "*::DataServiceClient::Initialize") == GT_ABSENT)
		return;
	g_autofree char *address = find_dispatcher(decoder, sample);
	thread->wait = GT_WAIT_NETWORK;
	gt_text_replace(&thread->wait_name,
			g_strconcat("the tf.data service",
				    address ? ", whose dispatcher is " : NULL, address, NULL));
}

static void add_relay(struct gt_thread *thread, uint64_t address, int position)
{
	struct gt_stage *stage = gt_thread_add_stage(thread);
	stage->address = address;
	stage->name = g_strdup("MultiDeviceIterator");
	g_ptr_array_insert(thread->stages, position,
			   g_ptr_array_steal_index(thread->stages, thread->stages->len - 1));
}

void gt_tf_link_device_iterators(const struct gt_tf_decoder *decoder)
{
	const struct gt_process *process = decoder->look->process;
	gt_each(struct gt_step, step, process->steps)
		gt_each(struct gt_node, node, step->nodes) {
			struct gt_thread *thread =
				g_str_equal(node->op, "MultiDeviceIteratorGetNextFromShard")
					? gt_process_thread(process, node->tid)
					: NULL;
			if (thread && !thread->stages->len) {
				add_relay(thread, RELAY_CONSUMER, -1);
				add_relay(thread, RELAY_PRODUCER, -1);
			}
		}
}

/* A frame may still point to an input that it called before, which the thread has since left. */
static void drop_stale_stages(const struct gt_sample *sample, struct gt_thread *thread)
{
	int frame = GT_SAMPLE_FIND(sample, "tensorflow::data::*::GetNextInternal");
	for (unsigned i = thread->stages->len; frame != GT_ABSENT && i-- > 0;) {
		g_autofree char *class = g_strconcat(
			"::", ((struct gt_stage *)thread->stages->pdata[i])->name, "Dataset", NULL);
		if (strstr(gt_sample_frame(sample, frame)->function, class)) {
			g_ptr_array_set_size(thread->stages, (int)i + 1);
			return;
		}
	}
}

void gt_tf_find_stages(struct gt_tf_decoder *decoder, const struct gt_sample *sample,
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
		for (uint64_t at = gt_frame_end(sample, i) - GT_WORD;
		     at >= start && gt_sample_word(sample, at, &word); at -= GT_WORD)
			if (gt_tf_kind_of(decoder, word) == GT_TF_ITERATOR &&
			    !has_stage(thread, word)) {
				struct gt_stage *stage = gt_thread_add_stage(thread);
				stage->address = word;
				stage->name = stage_name(decoder, word);
				if (g_str_equal(stage->name, "Filter"))
					read_filter(decoder, stage);
			}
	}
	drop_stale_stages(sample, thread);
	if (thread->stages->len &&
	    GT_SAMPLE_FIND(sample, "*::MultiDeviceBuffer::BackgroundThread") != GT_ABSENT)
		add_relay(thread, RELAY_PRODUCER, 0);
	decode_service_wait(decoder, sample, thread);
}
