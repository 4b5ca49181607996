#include "runtime/notes.h"

#include <errno.h>
#include <sys/utsname.h>

#include "runtime/slots.h"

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

static struct gt_slot_note *add_note(enum gt_slot_kind kind, const struct field *fields)
{
	uint32_t hash = 0;
	for (const struct field *field = fields; field->key; field++)
		hash = gt_hash_text(hash, field->value);
	if (!gt_start() || (kind != GT_SLOT_IDENTITY && is_noted(kind, hash)))
		return NULL;
	struct gt_slot_note *note = gt_block_describe(sizeof *note, describe_fields, fields);
	if (note) {
		SET(note->hash, hash);
		gt_block_publish(&note->slot, kind);
	}
	return note;
}

#define ADD_NOTE(kind, ...) add_note((kind), (const struct field[]){ __VA_ARGS__, { 0 } })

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
