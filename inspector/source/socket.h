/* The client of an instrumented runtime's socket. It needs no permission to trace. */
#ifndef GT_SOURCE_SOCKET_H
#define GT_SOURCE_SOCKET_H
#include "common/error.h"
#include "inspector/model/snapshot.h"

/**
 * A snapshot of exactly one process, which has the pid that it knows itself by.
 * Fails with GT_ERROR_GONE if @p pid serves no socket.
 */
struct gt_snapshot *gt_socket_ask(int pid, GError **error);

#endif
