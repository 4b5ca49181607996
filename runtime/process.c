/* The public functions that describe the process: its identity, cluster, gaps and kernels. */
#include "runtime/graphs.h"
#include "runtime/notes.h"
#include "runtime/start.h"

static const char *or_unknown(const char *text)
{
	return text && *text ? text : "unknown";
}

void gt_rt_identify(const char *runtime, const char *task)
{
	if (!gt_slots_start())
		return;
	gt_slot_note_replace(&GET(gt_slots_self)->runtime_note, "runtime", runtime);
	gt_slot_note_replace(&GET(gt_slots_self)->task_note, "task", task);
}

void gt_rt_add_member(const char *task, const char *address)
{
	if (gt_slots_start())
		GT_SLOT_NOTE_ADD(GT_SLOT_MEMBER, { "task", task },
				 { "address", or_unknown(address) });
}

void gt_rt_add_gap(const char *what, const char *why, const char *remedy)
{
	if (!gt_slots_start())
		return;
	GT_SLOT_NOTE_ADD(GT_SLOT_GAP, { "what", or_unknown(what) }, { "why", or_unknown(why) },
			 { "remedy", or_unknown(remedy) });
	SET(GET(gt_slots_self)->has_gaps, true);
}

static void describe_kernel(struct gt_outbuf *out, const void *subject)
{
	const struct gt_rt_kernel *kernel = subject;
	gt_outbuf_text(out, "op", or_unknown(kernel->op));
	gt_outbuf_text(out, "name", or_unknown(kernel->name));
	gt_outbuf_text(out, "device", kernel->device);
	gt_slot_describe_attributes(out, kernel->constraints, kernel->constraint_count);
}

void gt_rt_add_kernel(const struct gt_rt_kernel *kernel)
{
	struct gt_rt_kernel copy;
	if (!kernel || !gt_slots_start())
		return;
	gt_copy_versioned(&copy, sizeof copy, kernel, kernel->size);
	gt_slot_note_add(GT_SLOT_KERNEL, describe_kernel, &copy);
}
