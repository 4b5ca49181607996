#ifndef GT_TFPROBE_SERVERS_H
#define GT_TFPROBE_SERVERS_H
#include <stdint.h>

/** Report the task and the cluster of the GrpcServer at @p server. */
void gt_tfprobe_describe_server(uint64_t server);

#endif
