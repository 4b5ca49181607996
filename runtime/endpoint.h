/* The listening socket, and descriptors that the host program may close without telling us. */
#ifndef GT_RT_ENDPOINT_H
#define GT_RT_ENDPOINT_H
#include <stdbool.h>
#include <stdint.h>

/** A socket's descriptor, with its inode to recognise it by. All zero means no socket. */
struct gt_endpoint {
	int fd;
	uint64_t inode;
};

struct gt_endpoint gt_endpoint_of(int fd);

/**
 * Whether the descriptor still is our socket. The host may have closed it and reused the number.
 */
bool gt_endpoint_is_ours(const struct gt_endpoint *endpoint);
void gt_endpoint_close(struct gt_endpoint *endpoint);

/** Listen on a new socket in the user's private directory. Returns NULL, or why that failed. */
const char *gt_endpoint_listen(struct gt_endpoint *ret);

#endif
