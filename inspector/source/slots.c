#include "inspector/source/slots.h"

#include <stdlib.h>
#include <string.h>

#include "common/freestanding/limits.h"
#include "common/freestanding/slots/emit.h"
#include "common/process/maps.h"
#include "common/process/target.h"
#include "inspector/frameworks/annotate.h"
#include "inspector/model/reader.h"

enum {
	FIRST_CAPACITY = 1 << 20,
	GROWTH = 4,
};

struct gt_snapshot *gt_snapshot_from_answer(char *text, size_t length, const char *name,
					    GError **error)
{
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	g_autoptr(FILE) stream = length ? fmemopen(text, length, "r") : NULL;
	if (!stream)
		gt_fail(error, GT_ERROR_FORMAT, "%s gave no answer", name);
	else if (gt_snapshot_read(snapshot, stream, name, gt_process_annotate, error) &&
		 (snapshot->processes->len == 1 ||
		  gt_fail(error, GT_ERROR_FORMAT, "%s tells of several processes", name)))
		return g_steal_pointer(&snapshot);
	return NULL;
}

struct gt_snapshot *gt_snapshot_from_slots(const struct gt_peek *peek, uint64_t base,
					   int64_t now_ns, enum gt_depth depth, const char *source,
					   GError **error)
{
	struct gt_slots_copy copy = { .size = gt_slots_measure(peek, base) };
	g_autofree void *memory = g_malloc0(copy.size);
	copy.slots = memory;
	if (!gt_slots_copy(peek, base, &copy)) {
		gt_fail(error, GT_ERROR_FORMAT,
			"the runtime's slots are cut short, corrupt, or of a later version");
		return NULL;
	}
	copy.now_ns = now_ns == GT_ABSENT ? copy.now_ns : (uint64_t)now_ns;
	for (size_t capacity = FIRST_CAPACITY; capacity <= GT_MAX_ANSWER_BYTES;
	     capacity *= GROWTH) {
		g_autofree char *text = g_malloc(capacity);
		struct gt_outbuf out = { text, capacity, 0 };
		gt_slots_emit(&copy,
			      depth == GT_DEPTH_DETAILS ? GT_SLOTS_ALL_GRAPHS : GT_SLOTS_ACTIVITY,
			      source, &out);
		if (out.length <= capacity)
			return gt_snapshot_from_answer(text, out.length, "the runtime's slots",
						       error);
	}
	gt_fail(error, GT_ERROR_FORMAT, "the runtime's slots tell more than %d MiB",
		GT_MAX_ANSWER_BYTES >> 20);
	return NULL;
}

static bool is_slots_mapping(const char *name)
{
	return strstr(name, GT_SLOTS_MAPPING);
}

struct gt_snapshot *gt_snapshot_from_live_slots(int pid, enum gt_depth depth, GError **error)
{
	uint64_t start = gt_maps_find(pid, is_slots_mapping);
	if (!start) {
		gt_fail(error, GT_ERROR_GONE, "process %d is not instrumented", pid);
		return NULL;
	}
	g_autoptr(gt_target) target = gt_target_open(pid, error);
	// A block is checked by reading its header twice, which a cache would defeat.
	return target ? gt_snapshot_from_slots(&target->uncached, start, gt_now_ns(), depth,
					       "attach", error)
		      : NULL;
}

bool gt_fd_read_at(void *context, uint64_t offset, void *out, size_t size)
{
	return pread(GPOINTER_TO_INT(context), out, size, (off_t)offset) == (ssize_t)size;
}
