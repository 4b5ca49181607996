#ifndef GT_PROBE_SERVERS_H
#define GT_PROBE_SERVERS_H
#include <stdint.h>

/** Report the task and the cluster of the GrpcServer at @p server. */
void gt_server_describe(uint64_t server);

#endif
