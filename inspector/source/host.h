/* Describe this host, so that a diagnosis elsewhere can tell whether a task listens here. */
#ifndef GT_SOURCE_HOST_H
#define GT_SOURCE_HOST_H
#include "inspector/model/snapshot.h"

/** Fill a blank @p host with our name, and our network namespace's addresses and ports. */
void gt_host_describe(struct gt_host *host);

#endif
