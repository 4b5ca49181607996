/* The order in which the parts of the decoder run. */
#include "inspector/frameworks/pytorch/decoder.h"

#include "common/base/text.h"
#include "inspector/decode/python/exceptions.h"
#include "inspector/decode/python/python.h"

enum {
	MOST_REREADS = 3
};

/* A forked child has a copy of its parent's groups, with old counts, but not their threads. */
static bool may_be_rank(const struct gt_look *look)
{
	gt_each(struct gt_sample, sample, look->samples)
		if (GT_SAMPLE_FIND(sample, "c10d::*Store*", "c10d::*::connect*",
				   "gloo::*::connect*") != GT_ABSENT ||
		    (sample->tid != look->process->pid &&
		     GT_SAMPLE_FIND(sample, "c10d::*") != GT_ABSENT))
			return true;
	return !look->process->forked;
}

static void read_works(const struct gt_torch_decoder *decoder, struct gt_torch_backend *backend,
		       int kind)
{
	if (kind == GT_TORCH_GLOO)
		gt_torch_read_gloo(decoder, backend);
	else if (kind == GT_TORCH_NCCL)
		gt_torch_read_nccl(decoder, backend);
	if (kind != GT_TORCH_GLOO || backend->contexts)
		gt_torch_read_recorders(decoder, backend);
}

static int64_t read_backend(const struct gt_torch_decoder *decoder,
			    struct gt_torch_backend *backend)
{
	int kind = gt_torch_kind_of(decoder, backend->address);
	read_works(decoder, backend, kind);
	// A running rank may have been in the middle of changing its queue or its recorder.
	for (int i = 0;
	     i < MOST_REREADS && backend->issued == GT_ABSENT &&
	     (kind == GT_TORCH_GLOO || (kind == GT_TORCH_NCCL && decoder->recorders->len));
	     i++) {
		gt_target_forget(decoder->look->target);
		g_ptr_array_set_size(backend->pending, 0);
		read_works(decoder, backend, kind);
	}
	const char *name = kind == GT_TORCH_GLOO   ? "gloo"
			   : kind == GT_TORCH_NCCL ? "nccl"
						   : "other";
	backend->record = gt_process_add_ranks(decoder->look->process, backend->name, name,
					       GT_TORCH_JOB, backend->ranks);
	backend->record->issued = backend->issued;
	return MAX(backend->issued - backend->pending->len, 0) + backend->transfers;
}

/* The heap is searched only in a rank that may have left a backward pass without its all-reduce. */
static bool may_lack_gradients(const struct gt_look *look, int64_t backward_passes)
{
	const struct gt_sample *main_sample = gt_at(look->samples, 0);
	const struct gt_thread *main_thread = gt_look_thread(look, main_sample);
	return look->process->task && backward_passes != 0 && main_thread &&
	       main_thread->wait != GT_WAIT_NONE && main_thread->batch == GT_ABSENT &&
	       (main_thread->blocked_ns == GT_ABSENT || main_thread->blocked_ns >= GT_SECOND ||
		main_thread->wait == GT_WAIT_SPIN) &&
	       GT_SAMPLE_FIND(main_sample, "torch::autograd::Engine::execute*") == GT_ABSENT;
}

/* A process that has imported another framework as well is still PyTorch's if it runs this one. */
static void claim(struct gt_process *process)
{
	bool is_at_work = process->cluster || process->loader_worker != GT_ABSENT ||
			  process->finished_work > 0;
	gt_each(struct gt_thread, thread, process->threads) {
		if (thread->role == GT_ROLE_POOL && thread->wait != GT_WAIT_WORK)
			return;
		is_at_work |= thread->batch != GT_ABSENT;
	}
	if (is_at_work && !process->members->len)
		gt_text_replace(&process->runtime, g_strdup("pytorch"));
}

static void decode_rank(struct gt_torch_decoder *decoder, enum gt_depth depth)
{
	struct gt_process *process = decoder->look->process;
	if (may_be_rank(decoder->look))
		gt_torch_find_groups(decoder);
	int64_t backward_passes = gt_torch_read_globals(decoder);
	process->finished_work = backward_passes;
	gt_each(struct gt_torch_backend, backend, decoder->backends)
		process->finished_work =
			MAX(process->finished_work, 0) + read_backend(decoder, backend);
	gt_torch_decode_waits(decoder);
	if (depth < GT_DEPTH_RUNTIME)
		return;
	if (!process->task)
		gt_torch_decode_launch(decoder);
	if (!process->task)
		return;
	gt_torch_decode_store(decoder);
	for (unsigned i = 0; decoder->heap && i < gt_python_threads(decoder->look->python)->len;
	     i++)
		gt_python_decode_exception(decoder->heap,
					   gt_python_threads(decoder->look->python)->pdata[i]);
	if (may_lack_gradients(decoder->look, backward_passes))
		gt_torch_decode_reducers(decoder);
}

void gt_torch_decode(const struct gt_look *look, GPtrArray *images, enum gt_depth depth)
{
	if (look->target->processor->word != GT_WORD)
		return;
	g_autoptr(gt_classes) classes = gt_classes_new(look->target, gt_torch_classes);
	g_autoptr(GPtrArray) backends = g_ptr_array_new_with_free_func(gt_torch_backend_free);
	g_autoptr(GArray) recorders = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	struct gt_torch_decoder decoder = { look,
					    &look->target->peek,
					    look->python ? gt_python_heap(look->python) : NULL,
					    images,
					    classes,
					    backends,
					    recorders };
	for (unsigned i = 0; look->python && i < gt_python_threads(look->python)->len; i++)
		gt_torch_decode_loader(&decoder, gt_python_threads(look->python)->pdata[i]);
	if (look->process->loader_worker == GT_ABSENT)
		decode_rank(&decoder, depth);
	claim(look->process);
}
