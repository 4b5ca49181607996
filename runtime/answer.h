/* The reply to one request, built in memory that does not come from malloc. */
#ifndef GT_RT_ANSWER_H
#define GT_RT_ANSWER_H
#include "common/freestanding/slots/json.h"

/** @p request is a line without its end. The result is empty if memory has run out. */
struct gt_out gt_answer_new(const char *request);
void gt_answer_free(struct gt_out *answer);

#endif
