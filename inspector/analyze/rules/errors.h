/* Why calls fail. Each cause has an entry in docs/findings.md. */
#ifndef GT_RULES_ERRORS_H
#define GT_RULES_ERRORS_H
#include "inspector/analyze/rules/incident.h"

struct gt_finding *gt_incident_explain(const struct gt_snapshot *snapshot,
				       const struct gt_incident *incident);

/** Append a finding for each error that the job has not recovered from, the root cause first. */
void gt_incidents_add_findings(const struct gt_snapshot *snapshot, GPtrArray *findings);

#endif
