/* The reply to one request, built in memory that does not come from malloc. */
#ifndef GT_RT_ANSWER_H
#define GT_RT_ANSWER_H
#include "common/freestanding/slots/json.h"

/** Answer @p request, a line without its newline. The result is empty if memory runs out. */
struct gt_outbuf gt_slots_answer_new(const char *request);
void gt_slots_answer_free(struct gt_outbuf *answer);

#endif
