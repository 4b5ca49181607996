/* An instrumented runtime's slots, read as memory, for when its socket cannot answer. */
#ifndef GT_SOURCE_SLOTS_H
#define GT_SOURCE_SLOTS_H
#include "common/base/error.h"
#include "common/freestanding/layout/peek.h"
#include "inspector/decode/depth.h"
#include "inspector/model/snapshot.h"

/* These return a snapshot of exactly one process, with the pid it has in its own namespace. */

/** @p now_ns is the time on the process's host, or GT_ABSENT to go by its last heartbeat. */
struct gt_snapshot *gt_snapshot_from_slots(const struct gt_peek *peek, uint64_t base,
					   int64_t now_ns, enum gt_depth depth, const char *source,
					   GError **error);

/** Fails with GT_ERROR_GONE if live process @p pid has no slots. */
struct gt_snapshot *gt_snapshot_from_live_slots(int pid, enum gt_depth depth, GError **error);

/** Parse the records that came from slots or from a socket. Errors start with @p name. */
struct gt_snapshot *gt_snapshot_from_answer(char *text, size_t length, const char *name,
					    GError **error);

/** A gt_peek reader for a file. @p context is its descriptor, through GINT_TO_POINTER(). */
bool gt_fd_read_at(void *context, uint64_t offset, void *out, size_t size);

#endif
