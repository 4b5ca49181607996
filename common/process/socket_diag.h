/* What only sock_diag(7) tells of a socket. Another network namespace needs root. */
#ifndef GT_SOCKET_DIAG_H
#define GT_SOCKET_DIAG_H
#include "common/base/base.h"

/** A descriptor for the queries below, in the network namespace of @p pid; or -1. */
int gt_socket_diag_open(int pid);

/** The inode at the other end of a Unix socket, or 0. */
uint64_t gt_socket_diag_unix_peer(int diag, uint64_t inode);

/** By inode, how many bytes each TCP connection has carried so far. Both are stored as pointers. */
GHashTable *gt_socket_diag_traffic(int diag);

#endif
