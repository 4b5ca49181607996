/* The client of an instrumented runtime's socket. It needs no permission to trace. */
#ifndef GT_SOURCE_SOCKET_H
#define GT_SOURCE_SOCKET_H
#include "common/base/error.h"
#include "inspector/decode/depth.h"
#include "inspector/model/snapshot.h"

/** Send one line and return the answer. Fails with GT_ERROR_GONE if @p pid serves no socket. */
GString *gt_client_request(int pid, const char *request, GError **error);

/** Return a snapshot of exactly one process, with the pid it has in its own namespace. */
struct gt_snapshot *gt_snapshot_from_socket(int pid, enum gt_depth depth, GError **error);

#endif
