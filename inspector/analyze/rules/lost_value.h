/* Tracing an output that has no value back to where the value was lost. */
#ifndef GT_RULES_LOST_VALUE_H
#define GT_RULES_LOST_VALUE_H
#include "inspector/analyze/rules/incident.h"

/** NULL if no step of @p incident shows a missing output. */
struct gt_finding *gt_incident_explain_lost_value(const struct gt_incident *incident);

#endif
