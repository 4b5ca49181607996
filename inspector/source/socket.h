/* The client of an instrumented runtime's socket. It needs no permission to trace. */
#ifndef GT_SOURCE_SOCKET_H
#define GT_SOURCE_SOCKET_H
#include "common/base/error.h"
#include "inspector/decode/depth.h"
#include "inspector/model/snapshot.h"

/** The answer to a line. Fails with GT_ERROR_GONE if @p pid serves no socket. */
GString *gt_socket_request(int pid, const char *request, GError **error);

/** A snapshot of exactly one process, which has the pid that it knows itself by. */
struct gt_snapshot *gt_socket_ask(int pid, enum gt_depth depth, GError **error);

#endif
