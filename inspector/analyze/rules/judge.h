/* What the evidence says of one wait. */
#ifndef GT_JUDGE_H
#define GT_JUDGE_H
#include "inspector/analyze/graph/stall.h"

/** What holds for all waits of one snapshot. */
struct gt_judge {
	struct gt_graph *graph;
	int64_t patience_ns;
	GPtrArray *bystanders;
};

void gt_judge_init(struct gt_judge *judge, struct gt_graph *graph, int64_t patience_ns);
void gt_judge_clear(struct gt_judge *judge);

/** Fill in @p stall, which has its process, thread and trail. */
void gt_judge_stall(const struct gt_judge *judge, struct gt_stall *stall);

#endif
