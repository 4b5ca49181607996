/* Descriptors that the host may close behind our back, and the socket that clients connect to. */
#ifndef GT_RT_ENDPOINT_H
#define GT_RT_ENDPOINT_H
#include <stdbool.h>
#include <stdint.h>

/** Zeroed, it holds nothing. */
struct gt_endpoint {
	int fd;
	uint64_t inode;
};

struct gt_endpoint gt_endpoint_of(int fd);

/** False if it holds nothing, or if its number has come to stand for something of the host's. */
bool gt_endpoint_is_ours(const struct gt_endpoint *endpoint);
void gt_endpoint_close(struct gt_endpoint *endpoint);

/** Listen on a new socket in the user's private directory. Returns NULL, or why that failed. */
const char *gt_endpoint_listen(struct gt_endpoint *ret);

#endif
