/* Decide whether one wait is moving, idle, hung or undecided. */
#ifndef GT_JUDGE_H
#define GT_JUDGE_H
#include "inspector/analyze/graph/stall.h"

/** State that all waits of one snapshot share. */
struct gt_judge {
	struct gt_graph *graph;
	int64_t patience_ns;
	GPtrArray *bystanders;
};

void gt_judge_init(struct gt_judge *judge, struct gt_graph *graph, int64_t patience_ns);
void gt_judge_clear(struct gt_judge *judge);

/** Fill in the rest of @p stall, whose process, thread and dependencies are set. */
void gt_judge_stall(const struct gt_judge *judge, struct gt_stall *stall);

#endif
