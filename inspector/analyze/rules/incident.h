/* A call that has failed, joined with the steps that failed for it anywhere in its cluster. */
#ifndef GT_INCIDENT_H
#define GT_INCIDENT_H
#include "inspector/model/snapshot.h"

enum {
	GT_MOST_FINDING_NODES = 100
};

struct gt_evidence {
	const struct gt_process *process;
	const struct gt_failure *failure;
	const struct gt_step *step;
};

struct gt_incident {
	const struct gt_process *process;
	const struct gt_failure *failure;
	GPtrArray *evidence;
};

/**
 * Return the incidents, earliest first. Those whose thread has had a successful call since come
 * last. They borrow the snapshot.
 */
GPtrArray *gt_incidents_find(const struct gt_snapshot *snapshot);

/** Whether the job has not recovered from @p incident. */
bool gt_incident_is_current(const struct gt_incident *incident);

struct gt_rule;
struct gt_finding *gt_incident_finding(const struct gt_incident *incident,
				       const struct gt_rule *rule);

/** Add the error's message, first occurrence and count. @p evidence may be NULL. */
void gt_incident_add_details(struct gt_finding *finding, const struct gt_incident *incident,
			     const struct gt_evidence *evidence);

#endif
