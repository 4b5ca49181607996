/* Notes are slots that hold one fixed fact about the process. The slots must exist already. */
#ifndef GT_RT_NOTES_H
#define GT_RT_NOTES_H
#include "runtime/slots.h"

/** Add a note. Returns NULL if there is no room, or if an equal note exists and is no identity. */
struct gt_slot_note *gt_slot_note_add(enum gt_slot_kind kind, gt_slot_describer describe,
				      const void *subject);

struct gt_slot_note_field {
	const char *key, *value;
};

/** Add a note that consists of @p fields, which end with a NULL key. */
struct gt_slot_note *gt_slot_note_add_fields(enum gt_slot_kind kind,
					     const struct gt_slot_note_field *fields);
#define GT_SLOT_NOTE_ADD(kind, ...)                                                                \
	gt_slot_note_add_fields((kind), (const struct gt_slot_note_field[]){ __VA_ARGS__, { 0 } })

/** Replace the identity note whose offset is in @p current. A NULL @p value keeps the old note. */
void gt_slot_note_replace(uint32_t *current, const char *key, const char *value);

/** Note the host, the command and the architecture in fresh slots. */
void gt_slot_note_identity(void);

/** Note why there is no socket. This is no gap, because the slots can still be read directly. */
void gt_slot_note_no_socket(const char *why);

#endif
