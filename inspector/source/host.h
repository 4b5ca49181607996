/* What another host needs to tell whether a task that belongs on this one is there. */
#ifndef GT_SOURCE_HOST_H
#define GT_SOURCE_HOST_H
#include "inspector/model/snapshot.h"

/** Fill a blank @p host with our name, and our network namespace's addresses and ports. */
void gt_host_describe(struct gt_host *host);

#endif
