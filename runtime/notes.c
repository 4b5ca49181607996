#include "runtime/notes.h"

#include <errno.h>
#include <sys/utsname.h>

#include "common/freestanding/limits.h"

static void describe_fields(struct gt_outbuf *out, const void *subject)
{
	for (const struct gt_slot_note_field *field = subject; field->key; field++)
		gt_outbuf_text(out, field->key, field->value);
}

static bool is_noted(enum gt_slot_kind kind, uint32_t hash)
{
	uint32_t top = __atomic_load_n(&GET(gt_slots_self)->top, __ATOMIC_ACQUIRE);
	for (uint32_t offset = sizeof(struct gt_slots); offset < top;) {
		const struct gt_slot_note *note = gt_slot_at(offset);
		if (gt_slot_is(note, kind) && GET(note->hash) == hash)
			return true;
		offset += GET(note->slot.size);
	}
	return false;
}

/* Identities are not checked for repeats, because a replaced one may be set again later. */
struct gt_slot_note *gt_slot_note_add(enum gt_slot_kind kind, gt_slot_describer describe,
				      const void *subject)
{
	char start[GT_MAX_NAME_BYTES] = { 0 };
	describe(&(struct gt_outbuf){ start, sizeof start - 1, 0 }, subject);
	uint32_t hash = gt_fnv_add_text(0, start);
	if (kind != GT_SLOT_IDENTITY && is_noted(kind, hash))
		return NULL;
	struct gt_slot_note *note = gt_slot_allocate_with_text(sizeof *note, describe, subject);
	if (note) {
		SET(note->hash, hash);
		gt_slot_publish(&note->slot, kind);
	}
	return note;
}

struct gt_slot_note *gt_slot_note_add_fields(enum gt_slot_kind kind,
					     const struct gt_slot_note_field *fields)
{
	return gt_slot_note_add(kind, describe_fields, fields);
}

void gt_slot_note_replace(uint32_t *current, const char *key, const char *value)
{
	struct gt_slot_note *note =
		value ? GT_SLOT_NOTE_ADD(GT_SLOT_IDENTITY, { key, value }) : NULL;
	if (!note)
		return;
	gt_slot_free(gt_slot_at(SWAP(*current, gt_slot_offset_of(note))));
}

void gt_slot_note_identity(void)
{
	struct utsname names;
	uname(&names);
	GT_SLOT_NOTE_ADD(GT_SLOT_IDENTITY, { "host", *names.nodename ? names.nodename : "unknown" },
			 { "command", program_invocation_name }, { "architecture", names.machine });
	gt_slot_note_replace(&GET(gt_slots_self)->runtime_note, "runtime", "unknown");
}

void gt_slot_note_no_socket(const char *why)
{
	GT_SLOT_NOTE_ADD(GT_SLOT_IDENTITY, { "no_socket", why });
}
