/* An instrumented runtime's slots, read as memory, for when its socket cannot answer. */
#ifndef GT_SOURCE_SLOTS_H
#define GT_SOURCE_SLOTS_H
#include "common/base/error.h"
#include "common/freestanding/layout/peek.h"
#include "inspector/decode/depth.h"
#include "inspector/model/snapshot.h"

/* These return a snapshot of exactly one process, which has the pid that it knows itself by. */

/** @p now_ns is the time on the process's host, or GT_ABSENT to go by its last heartbeat. */
struct gt_snapshot *gt_slots_load(const struct gt_peek *peek, uint64_t base, int64_t now_ns,
				  enum gt_depth depth, const char *source, GError **error);

/** Fails with GT_ERROR_GONE if live process @p pid has none. */
struct gt_snapshot *gt_slots_of_process(int pid, enum gt_depth depth, GError **error);

/** The records that slots or a socket gave. Errors start with @p name. */
struct gt_snapshot *gt_slots_parse(char *text, size_t length, const char *name, GError **error);

/** Reads the file whose descriptor is `context`, by GINT_TO_POINTER(). */
bool gt_peek_file(void *context, uint64_t offset, void *out, size_t size);

#endif
