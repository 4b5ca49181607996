/* Devices, and the tasks that a ServerDef lists. */
#ifndef GT_TF_CLUSTER_H
#define GT_TF_CLUSTER_H
#include "common/freestanding/layout/containers.h"

bool gt_tf_device_name(const struct gt_peek *peek, uint64_t device, struct gt_string *ret);

/**
 * The length of the task part of a device's name, such as "/job:ps/replica:0/task:0". Returns 0 if
 * @p device is NULL or names no task.
 */
size_t gt_tf_task_length(const char *device);

/** Read the name of the task that @p device belongs to. Fails unless the task is in @p job. */
bool gt_tf_device_task(const struct gt_peek *peek, uint64_t device, const char *job,
		       struct gt_string *ret);

typedef void (*gt_tf_task_visitor)(const char *task, const char *address, void *data);

/** Visit every task of the cluster, and give the server's own @p job. */
bool gt_tf_server_def_read(const struct gt_peek *peek, uint64_t server_def,
			   gt_tf_task_visitor visit, void *data, struct gt_string *job);

#endif
