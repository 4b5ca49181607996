/* Who is at the other end of a pipe or a TCP port, on this host. */
#ifndef GT_DESCRIPTORS_H
#define GT_DESCRIPTORS_H
#include "common/base.h"

struct gt_tcp_socket {
	uint64_t inode;
	bool listening;
	bool remote_is_local; /**< Connected to an address of the same network namespace. */
	int local_port, remote_port;
};

/** The listening and connected sockets of the network namespace that @p pid is in. */
GArray *gt_tcp_sockets(int pid);

/** Whether @p host names the network namespace of @p pid. Asks no name server. */
bool gt_host_is_local(int pid, const char *host);

/** What the descriptors of @p pid point to, as a set of strings such as "socket:[4121]". */
GHashTable *gt_descriptor_links(int pid);

/** The pids (int) that hold @p link open. @p mode is O_RDONLY, O_WRONLY, or O_RDWR for either. */
GArray *gt_descriptor_holders(const char *link, int mode);

/** The spelling of a socket among descriptor links. The caller frees it. */
char *gt_socket_link(uint64_t inode);

#endif
