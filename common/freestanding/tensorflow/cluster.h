/* Devices, and the tasks that a ServerDef lists. */
#ifndef GT_TF_CLUSTER_H
#define GT_TF_CLUSTER_H
#include "common/freestanding/layout/containers.h"

bool gt_tf_device_name(const struct gt_peek *peek, uint64_t device, struct gt_string *ret);

/** How much of a device's name, which may be NULL, is its task's: "/job:ps/replica:0/task:0". */
size_t gt_tf_task_length(const char *device);

/** The task of @p device, if that is one of @p job. */
bool gt_tf_device_task(const struct gt_peek *peek, uint64_t device, const char *job,
		       struct gt_string *ret);

typedef void (*gt_tf_task_visitor)(const char *task, const char *address, void *data);

/** Visit every task of the cluster, and give the server's own @p job. */
bool gt_tf_server_def_read(const struct gt_peek *peek, uint64_t server_def,
			   gt_tf_task_visitor visit, void *data, struct gt_string *job);

#endif
