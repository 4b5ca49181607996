/* The sockets of the network namespace that a process is in. */
#ifndef GT_SOCKETS_H
#define GT_SOCKETS_H
#include "common/process/descriptors.h"

struct gt_tcp_socket {
	uint64_t inode; /**< 0 for a connection that has not been accepted yet. */
	bool listening, connecting;
	bool remote_is_local; /**< Connected to an address of the same network namespace. */
	int local_port, remote_port;
	char local[56], remote[56]; /**< Such as "10.0.0.7:2222" and "[::1]:80". */
};

/** The TCP sockets that listen, are connecting or are connected. */
GArray *gt_tcp_sockets(int pid);

/** The other end of a local connection or, until that is accepted, the listener. 0 if unknown. */
uint64_t gt_tcp_peer(const GArray *sockets, const struct gt_tcp_socket *socket);

struct gt_unix_listener {
	uint64_t inode;
	char path[108];
};

GArray *gt_unix_listeners(int pid);

bool gt_address_is_loopback(const char *host);

/** Whether @p host names the network namespace of @p pid. Asks no name server. */
bool gt_address_is_local(int pid, const char *host);

/** The pids (int) that have a descriptor of the socket @p inode. */
GArray *gt_socket_holders(struct gt_holders *holders, uint64_t inode);
bool gt_socket_is_held_by(struct gt_holders *holders, uint64_t inode, int pid);

/** Forked children inherit a socket, so its owner is the holder that started first, or GT_ABSENT.
 */
int64_t gt_socket_owner(struct gt_holders *holders, uint64_t inode);

#endif
