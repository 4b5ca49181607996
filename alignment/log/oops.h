/* The kernel's report of a fault in its own code. */
#ifndef GT_LOG_OOPS_H
#define GT_LOG_OOPS_H
#include "alignment/log/event.h"

/** If the report that starts @p text is an oops, add its place and instruction to @p event. */
void gt_oops_read(const char *text, size_t size, struct gt_log_event *event);

/** Call @p found for each oops of an arm64 kernel that is about alignment. */
void gt_oops_events(const GString *text, gt_log_reader found, void *data);

#endif
