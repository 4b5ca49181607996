#include "inspector/decode/look.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/process/socket_diag.h"
#include "common/process/sockets.h"

static void add_stack(const struct gt_look *look, const struct gt_sample *sample)
{
	struct gt_stack *stack = gt_process_add_stack(look->process);
	stack->cut = !sample->complete;
	for (int i = 0; i < (int)sample->frames->len; i++) {
		const struct gt_sample_frame *from = gt_sample_frame(sample, i);
		const struct gt_image *image = gt_target_image(look->target, from->pc);
		struct gt_frame *frame = gt_stack_add_frame(stack);
		frame->function = g_strdup(from->function);
		frame->inferred = from->inferred;
		frame->module = image ? g_strdup(gt_text_basename(image->path)) : NULL;
		frame->offset = from->pc - (!image ? 0 : image->elf ? image->bias : image->start);
	}
}

static int64_t stack_index(const struct gt_look *look, GHashTable *known,
			   const struct gt_sample *sample)
{
	GString *key = g_string_new(NULL);
	for (int i = 0; i < (int)sample->frames->len; i++)
		g_string_append_printf(key, "%" PRIx64 " ", gt_sample_frame(sample, i)->pc);
	g_autofree char *pcs = g_string_free(key, FALSE);
	void *index;
	if (!g_hash_table_lookup_extended(known, pcs, NULL, &index)) {
		index = GUINT_TO_POINTER(look->process->stacks->len);
		g_hash_table_insert(known, g_steal_pointer(&pcs), index);
		add_stack(look, sample);
	}
	return GPOINTER_TO_UINT(index);
}

static void report_stalled_mount(const struct gt_look *look, const struct gt_image *image)
{
	g_autofree char *deadline = gt_text_duration(GT_MOUNT_DEADLINE_NS);
	g_autofree char *why =
		g_strdup_printf("%s did not answer within %s, so only what is in memory was read",
				image->stalled_mount, deadline);
	gt_process_add_decisive_gap(
		look->process, "some frames and their names", why,
		"check that mount's server, since a stalled mount also hangs jobs");
}

static void report_missing_file(const struct gt_look *look, const struct gt_image *image)
{
	g_autofree char *what =
		g_strdup_printf("%s in %s", image->elf ? "private names" : "frames", image->path);
	g_autofree char *why = g_strdup_printf(
		"%s%s%s",
		image->met_another_build ? "the file is another build than the one that was loaded"
					 : "the file is gone or unreadable",
		image->build_id ? ", which has build id " : "",
		image->build_id ? image->build_id : "");
	const char *remedy = look->target->core
				     ? "give --root a copy of the files that the process ran with"
				     : "run graphtop as root, which can open the original";
	if (image->elf)
		gt_gap_add(look->process->gaps, what, why, remedy);
	else
		gt_process_add_decisive_gap(look->process, what, why, remedy);
}

void gt_look_add_modules(const struct gt_look *look)
{
	gt_each(struct gt_image, image, look->target->images) {
		if (!image->opened || !image->has_code)
			continue;
		struct gt_module *module = gt_process_add_module(look->process);
		module->path = g_strdup(image->path);
		module->start = image->start;
		module->end = image->end;
		module->build_id = g_strdup(image->build_id);
		if (image->elf && (!image->is_rebuilt || image->debug))
			continue;
		if (image->stalled_mount)
			report_stalled_mount(look, image);
		else
			report_missing_file(look, image);
	}
}

void gt_look_add_threads(struct gt_look *look)
{
	g_autoptr(GHashTable) stacks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct gt_process *process = look->process;
	process->stopped_ns = 0;
	gt_each(struct gt_sample, sample, look->samples) {
		struct gt_thread *thread = gt_process_add_thread(process);
		g_hash_table_insert(look->thread_of_sample, sample, thread);
		thread->tid = sample->tid;
		thread->name = g_strdup(sample->stat.name);
		thread->state = g_strndup(&sample->stat.state, 1);
		thread->blocked_ns = sample->blocked_ns;
		thread->stack = stack_index(look, stacks, sample);
		thread->was_stopped = sample->stopped_ns > 0;
		process->stopped_ns = MAX(process->stopped_ns, sample->stopped_ns);
		bool was_refused = g_error_matches(sample->error, GT_ERROR, GT_ERROR_DENIED);
		process->spared |= sample->stop_was_forbidden || was_refused;
		if (was_refused)
			gt_gap_add(process->gaps, "the stacks of running threads",
				   sample->error->message, "remove that cause and look again");
		else if (sample->error)
			gt_process_add_decisive_gap(process, "the whole stack of some threads",
						    sample->error->message,
						    "remove that cause and look again");
	}
}

struct gt_socket_tables *gt_look_sockets(const struct gt_look *look)
{
	struct gt_socket_tables *tables = look->sockets;
	if (!tables->tcp) {
		tables->tcp = gt_proc_index_tcp_sockets(look->index, look->target->live_tid);
		tables->listeners = gt_unix_listeners(look->target->live_tid);
		tables->diag = gt_socket_diag_open(look->target->live_tid);
	}
	return tables;
}

void gt_socket_tables_clear(struct gt_socket_tables *tables)
{
	if (!tables->tcp)
		return;
	g_array_unref(tables->tcp);
	g_array_unref(tables->listeners);
	g_clear_pointer(&tables->traffic, g_hash_table_unref);
	gt_close_guard(&tables->diag);
}
