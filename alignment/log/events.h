/* The alignment faults that a kernel or Android log tells of, each from one or more lines. */
#ifndef GT_LOG_EVENTS_H
#define GT_LOG_EVENTS_H
#include "alignment/log/event.h"

/** Call @p found for each event. Returns how many lines about traps are cut or garbled. */
unsigned gt_log_events(const GString *text, gt_log_reader found, void *data);

#endif
