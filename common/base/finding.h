/* What every report is made of: findings, and gaps in the evidence. All strings are owned. */
#ifndef GT_FINDING_H
#define GT_FINDING_H
#include "common/base/base.h"

enum gt_severity {
	GT_SEVERITY_ERROR,
	GT_SEVERITY_WARNING,
	GT_SEVERITY_NOTE,
};

/** A process to blame. A task that is not running has no pid. */
struct gt_suspect {
	int64_t pid;
	char *task;
};

struct gt_finding {
	const char *id; /**< Static. Scripts match on it. */
	enum gt_severity severity;
	char *summary;
	char *advice;
	char *path;	     /**< The file that it is about, or NULL. */
	char *op;	     /**< The op that it is about, or NULL. */
	GPtrArray *evidence; /**< Sentences. */
	GPtrArray *nodes;    /**< Node names. */
	GPtrArray *suspects;
};

struct gt_gap {
	char *what;
	char *why;
	char *remedy;
};

struct gt_finding *gt_finding_new(const char *id, enum gt_severity severity, const char *advice);

/** Returns a finding whose summary is made from @p format. Takes ownership of @p advice. */
struct gt_finding *gt_finding_printf(const char *id, enum gt_severity severity, char *advice,
				     const char *format, ...) G_GNUC_PRINTF(4, 5);

/** The copy has no nodes and no suspects. */
struct gt_finding *gt_finding_copy(const struct gt_finding *finding);
GPtrArray *gt_findings_new(void);

/** Takes ownership of @p finding, which may be NULL. */
void gt_findings_add(GPtrArray *findings, struct gt_finding *finding);
bool gt_findings_have(const GPtrArray *findings, enum gt_severity severity);

/** Sort by severity, errors first. Findings of one severity keep their order. */
void gt_findings_sort(GPtrArray *findings);

void gt_finding_free(struct gt_finding *finding);
void gt_finding_add_evidence(struct gt_finding *finding, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
void gt_finding_add_suspect(struct gt_finding *finding, int64_t pid, const char *task);
const char *gt_severity_name(enum gt_severity severity);

/** Append a gap to @p gaps unless the same one is there. */
void gt_gap_add(GPtrArray *gaps, const char *what, const char *why, const char *remedy);
void gt_gap_free(struct gt_gap *gap);

#endif
