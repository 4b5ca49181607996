/* Runs the parts of the decoder in order, and records a gap for what it cannot read. */
#include "inspector/frameworks/tensorflow/decoder.h"

#include "inspector/model/schema.h"

enum {
	MOST_FREED_EXECUTORS = 8
};

static bool names_a_frame(const struct gt_tf_decoder *decoder)
{
	gt_each(struct gt_sample, sample, decoder->look->samples)
		if (GT_SAMPLE_FIND(sample, "tensorflow::*", "tsl::*", "Eigen::*") != GT_ABSENT)
			return true;
	return false;
}

/* A stripped library still exports enough to recognise calls and pools. A program does not. */
static void check_symbols(struct gt_tf_decoder *decoder)
{
	static const char remedy[] = "give --root a build with symbols, or use --debuginfod";
	struct gt_process *process = decoder->look->process;
	g_autofree char *why = NULL;
	gt_each(struct gt_image, image, decoder->images)
		if (!why && image->elf &&
		    !gt_elf_has_all_symbols(gt_image_symbols(decoder->target, image)))
			why = g_strdup_printf("%s has only its exported symbols", image->path);
	decoder->is_stripped = why != NULL;
	if (why && names_a_frame(decoder))
		gt_gap_add(process->gaps, "the names of TensorFlow's private functions", why,
			   remedy);
	else if (why)
		gt_process_add_decisive_gap(process, "calls into TensorFlow", why, remedy);
}

static bool may_hide_a_step(const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->entry || thread->wait == GT_WAIT_SERVER)
			return true;
	return false;
}

/* Finding no step must not pass for "idle" in a build whose objects mean nothing to us. */
static bool is_understood(struct gt_tf_decoder *decoder)
{
	const GArray *executors = decoder->objects[GT_TF_EXECUTOR];
	unsigned unread = 0;
	for (unsigned i = 0; i < executors->len; i++) {
		uint64_t executor = gt_tf_address_at(executors, i);
		// This kind runs its nodes on the caller's stack, where they are found anyway.
		if (GT_MATCHES(gt_class_of(decoder->classes, executor)->name,
			       "*SingleThreadedExecutor*"))
			continue;
		unread++;
		struct gt_step *graph = gt_tf_read_idle_graph(decoder, executor);
		gt_step_record.free(graph);
		if (graph)
			return true;
	}
	gt_each(struct gt_thread, thread, decoder->look->process->threads)
		if (thread->wait == GT_WAIT_WORK && !thread->pool_id) // built without RTTI
			return false;
	// A few may be freed ones, left over from optimising a graph.
	return unread <= MOST_FREED_EXECUTORS || !may_hide_a_step(decoder->look->process);
}

static void decode_heap(struct gt_tf_decoder *decoder)
{
	g_autoptr(GError) error = NULL;
	if (!gt_tf_scan_heap(decoder, &error)) {
		gt_process_add_decisive_gap(decoder->look->process, "TensorFlow's steps",
					    error->message, "look again, as root if possible");
		return;
	}
	gt_target_forget(decoder->target);
	gt_tf_find_runs(decoder);
	if (!decoder->runs->len && !is_understood(decoder))
		gt_process_add_decisive_gap(
			decoder->look->process, "TensorFlow's steps",
			"this build lays out its executor in an unknown way",
			"`graphtop stacks` still works; please report the TensorFlow version");
	gt_tf_find_running_kernels(decoder);
	gt_each(struct gt_tf_run, run, decoder->runs) {
		gt_tf_drop_finished_kernels(decoder, run);
		gt_each(struct gt_tf_running_kernel, kernel, run->kernels)
			gt_tf_detail_running_kernel(decoder, kernel);
	}
	gt_tf_find_callers(decoder);
	gt_tf_decode_cluster(decoder);
	gt_tf_find_master_steps(decoder);
	gt_tf_decode_resources(decoder);
	gt_tf_decode_groups(decoder);
	gt_tf_link_device_iterators(decoder);
	gt_tf_decode_rank(decoder);
	gt_tf_decode_barriers(decoder);
}

static void add_details(struct gt_tf_decoder *decoder)
{
	gt_each(struct gt_tf_run, run, decoder->runs)
		for (unsigned i = 0; i < run->step->nodes->len; i++)
			gt_tf_detail_node(decoder, run, i);
	gt_tf_decode_registry(decoder);
}

/* A forked loader has a copy of its parent's heap, whose steps are none of its own. */
static bool may_run_steps(const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->entry || thread->role == GT_ROLE_POOL || thread->wait == GT_WAIT_SERVER)
			return true;
	return !process->forked;
}

void gt_tf_decode(const struct gt_look *look, GPtrArray *images, enum gt_depth depth)
{
	if (look->target->processor->word != GT_WORD) {
		gt_process_add_decisive_gap(look->process, "TensorFlow's steps",
					    "the objects of a 32-bit build cannot be read",
					    "`graphtop stacks` shows what each thread waits for");
		return;
	}
	g_autoptr(gt_classes) classes = gt_classes_new(look->target, gt_tf_classes);
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(gt_tf_run_free);
	g_autoptr(GArray) done_callbacks = g_array_new(FALSE, FALSE, GT_WORD);
	g_autoptr(GArray) params_tails = g_array_new(FALSE, FALSE, GT_WORD);
	struct gt_tf_decoder decoder = {
		.look = look,
		.target = look->target,
		.peek = &look->target->peek,
		.images = images,
		.classes = classes,
		.arenas = gt_arenas_new(look->target),
		.done_callbacks = done_callbacks,
		.params_tails = params_tails,
		.runs = runs,
	};
	for (int kind = 0; kind < GT_TF_KINDS; kind++)
		decoder.objects[kind] = g_array_new(FALSE, FALSE, GT_WORD);

	gt_tf_decode_threads(&decoder);
	if (depth >= GT_DEPTH_RUNTIME && may_run_steps(look->process)) {
		check_symbols(&decoder);
		decode_heap(&decoder);
	}
	if (depth >= GT_DEPTH_DETAILS)
		add_details(&decoder);
	for (int kind = 0; kind < GT_TF_KINDS; kind++)
		g_array_unref(decoder.objects[kind]);
	gt_arenas_free(decoder.arenas);
}
