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

struct gt_unix_listener {
	uint64_t inode;
	char path[108];
};

/** The listening Unix sockets of the network namespace that @p pid is in. */
GArray *gt_unix_listeners(int pid);

/** Whether @p host names the network namespace of @p pid. Asks no name server. */
bool gt_host_is_local(int pid, const char *host);

/** Who holds each pipe and socket on this host. Reads /proc once, when first asked. */
struct gt_holders *gt_holders_new(void);
void gt_holders_free(struct gt_holders *holders);
typedef struct gt_holders gt_holders;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_holders, gt_holders_free)

/**
 * The pids (int) that have a descriptor that points to @p link, such as "socket:[4121]".
 * @p mode is O_RDONLY, O_WRONLY, or O_RDWR for either.
 */
GArray *gt_holders_find(struct gt_holders *holders, const char *link, int mode);

/** The spelling of a socket among descriptor links. The caller frees it. */
char *gt_socket_link(uint64_t inode);

#endif
