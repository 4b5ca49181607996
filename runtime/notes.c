#include "runtime/notes.h"

#include <errno.h>
#include <sys/utsname.h>

#include "common/freestanding/limits.h"
#include "runtime/graphs.h"

struct field {
	const char *key, *value;
};

static void describe_fields(struct gt_out *out, const void *subject)
{
	for (const struct field *field = subject; field->key; field++)
		gt_out_text(out, field->key, field->value);
}

static bool is_noted(enum gt_slot_kind kind, uint32_t hash)
{
	uint32_t top = __atomic_load_n(&GET(gt_own_slots)->top, __ATOMIC_ACQUIRE);
	for (uint32_t offset = sizeof(struct gt_slots); offset < top;) {
		const struct gt_slot_note *note = gt_block_at(offset);
		if (gt_block_is(note, kind) && GET(note->hash) == hash)
			return true;
		offset += GET(note->slot.size);
	}
	return false;
}

/* Only an identity can be withdrawn, and so be needed again. */
static struct gt_slot_note *add_note(enum gt_slot_kind kind, gt_describer describe,
				     const void *subject)
{
	char start[GT_MAX_NAME_BYTES] = { 0 };
	describe(&(struct gt_out){ start, sizeof start - 1, 0 }, subject);
	uint32_t hash = gt_hash_text(0, start);
	if (!gt_start() || (kind != GT_SLOT_IDENTITY && is_noted(kind, hash)))
		return NULL;
	struct gt_slot_note *note = gt_block_describe(sizeof *note, describe, subject);
	if (note) {
		SET(note->hash, hash);
		gt_block_publish(&note->slot, kind);
	}
	return note;
}

#define ADD_NOTE(kind, ...)                                                                        \
	add_note((kind), describe_fields, (const struct field[]){ __VA_ARGS__, { 0 } })

static void replace(uint32_t *current, const char *key, const char *value)
{
	struct gt_slot_note *note = value ? ADD_NOTE(GT_SLOT_IDENTITY, { key, value }) : NULL;
	if (!note)
		return;
	gt_block_give_back(gt_block_at(SWAP(*current, gt_offset_of(note))));
}

static const char *or_unknown(const char *text)
{
	return text && *text ? text : "unknown";
}

void gt_notes_start(void)
{
	struct utsname names;
	uname(&names);
	ADD_NOTE(GT_SLOT_IDENTITY, { "host", or_unknown(names.nodename) },
		 { "command", program_invocation_name }, { "architecture", names.machine });
	replace(&GET(gt_own_slots)->runtime_note, "runtime", "unknown");
}

void gt_notes_no_socket(const char *why)
{
	ADD_NOTE(GT_SLOT_IDENTITY, { "no_socket", why });
}

void gt_rt_identify(const char *runtime, const char *task)
{
	if (!gt_start())
		return;
	replace(&GET(gt_own_slots)->runtime_note, "runtime", runtime);
	replace(&GET(gt_own_slots)->task_note, "task", task);
}

void gt_rt_add_member(const char *task, const char *address)
{
	ADD_NOTE(GT_SLOT_MEMBER, { "task", task }, { "address", or_unknown(address) });
}

void gt_rt_add_gap(const char *what, const char *why, const char *remedy)
{
	ADD_NOTE(GT_SLOT_GAP, { "what", or_unknown(what) }, { "why", or_unknown(why) },
		 { "remedy", or_unknown(remedy) });
	if (gt_start())
		SET(GET(gt_own_slots)->has_gaps, true);
}

static void describe_kernel(struct gt_out *out, const void *subject)
{
	const struct gt_rt_kernel *kernel = subject;
	gt_out_text(out, "op", or_unknown(kernel->op));
	gt_out_text(out, "name", or_unknown(kernel->name));
	gt_out_text(out, "device", kernel->device);
	gt_describe_attributes(out, kernel->constraints, kernel->constraint_count);
}

void gt_rt_add_kernel(const struct gt_rt_kernel *kernel)
{
	struct gt_rt_kernel copy;
	if (!kernel)
		return;
	gt_copy_versioned(&copy, sizeof copy, kernel, kernel->size);
	add_note(GT_SLOT_KERNEL, describe_kernel, &copy);
}
