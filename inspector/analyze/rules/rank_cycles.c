/* Hangs in which ranks wait for each other, in different collectives or transfers. */
#include "common/base/text.h"
#include "inspector/analyze/explain/rank_words.h"
#include "inspector/analyze/explain/words.h"
#include "inspector/analyze/rules/blame.h"
#include "inspector/analyze/rules/rules.h"

enum {
	MOST_NAMED = 2
};

/* A cycle that leaves the ranks, as through a launcher's pipe, is another rule's. */
static bool is_on_cycle_of_ranks(const struct gt_dependencies *dependencies,
				 const struct gt_vertex *vertex)
{
	if (!gt_vertex_is_exchange(vertex))
		return false;
	g_autoptr(GPtrArray) cycle = gt_dependencies_cycle(dependencies, vertex);
	unsigned exchanges = 0;
	gt_each(struct gt_vertex, member, cycle) {
		if (!member->process->cluster)
			return false;
		exchanges += gt_vertex_is_exchange(member);
	}
	return exchanges > 1;
}

static bool has_conflict(const struct gt_dependencies *dependencies, const struct gt_vertex *vertex)
{
	return vertex->has_conflict && is_on_cycle_of_ranks(dependencies, vertex);
}

static bool is_collective_on_cycle(const struct gt_dependencies *dependencies,
				   const struct gt_vertex *vertex)
{
	return vertex->node && vertex->node->action == GT_ACTION_COLLECTIVE &&
	       is_on_cycle_of_ranks(dependencies, vertex);
}

static double joined_fraction(const struct gt_vertex *exchange)
{
	return exchange->node->action == GT_ACTION_COLLECTIVE
		       ? (double)exchange->joined / (double)MAX(exchange->node->group_size, 1)
		       : 0;
}

static int compare_fractions(const void *a, const void *b)
{
	double left = joined_fraction(*(struct gt_vertex *const *)a),
	       right = joined_fraction(*(struct gt_vertex *const *)b);
	return (left < right) - (left > right);
}

/* Returns each rank's first exchange on a cycle, once for all who are in it, the fullest first. */
static GPtrArray *find_parties(const struct gt_dependencies *dependencies)
{
	GPtrArray *parties = g_ptr_array_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_vertex, vertex, dependencies->vertices) {
		if (!gt_vertex_is_exchange(vertex) || !vertex->is_on_cycle ||
		    g_hash_table_contains(seen, vertex->process))
			continue;
		g_ptr_array_add(parties, vertex);
		gt_each(struct gt_process, waiter, vertex->waiters)
			g_hash_table_add(seen, waiter);
	}
	g_ptr_array_sort(parties, compare_fractions);
	return parties;
}

static char *describe_party(const struct gt_vertex *exchange)
{
	g_autofree char *ranks = gt_words_ranks(exchange->waiters, " and ");
	g_autofree char *name = gt_words_exchange(exchange->process, exchange->node);
	return g_strdup_printf("%s %s in %s", ranks, exchange->waiters->len == 1 ? "is" : "are",
			       name);
}

/* The collective that most of its group has joined is taken to be the intended one. */
static char *describe_mismatch(const struct gt_dependencies *dependencies,
			       const struct gt_vertex *cause, struct gt_finding *finding)
{
	g_autoptr(gt_dependencies) onward =
		gt_dependencies_until(dependencies->graph, (struct gt_vertex *)cause, NULL);
	g_autoptr(GPtrArray) parties = find_parties(onward ? onward : dependencies);
	const struct gt_vertex *fullest = parties->pdata[0],
			       *emptiest = parties->pdata[parties->len - 1];
	bool is_tie = joined_fraction(fullest) <= joined_fraction(emptiest);
	gt_each(struct gt_vertex, party, parties)
		if (is_tie || joined_fraction(party) < joined_fraction(fullest))
			gt_each(struct gt_process, waiter, party->waiters)
				gt_blame_rank(finding, waiter);
	g_autofree char *odd = describe_party(emptiest), *usual = describe_party(fullest);
	if (parties->len > MOST_NAMED)
		gt_finding_add_evidence(finding, "The ranks wait in %u different places.",
					parties->len);
	return g_strdup_printf("%s, while %s; %s", odd, usual,
			       parties->len > 2 ? "the ranks wait for each other"
						: "each waits for the other");
}

#define SAME_ORDER_ADVICE "Make every rank call the same collectives in the same order."

const struct gt_rule gt_rule_ops_conflict = {
	.id = "collective-mismatch",
	.traits = GT_RULE_CONCLUSIVE | GT_RULE_CYCLE | GT_RULE_NAMES_WAITERS,
	.check = has_conflict,
	.describe = describe_mismatch,
	.advice = SAME_ORDER_ADVICE,
};

const struct gt_rule gt_rule_collective_cycle = {
	.id = "collective-mismatch",
	.traits = GT_RULE_DESPITE_BYSTANDERS | GT_RULE_CYCLE | GT_RULE_NAMES_WAITERS,
	.check = is_collective_on_cycle,
	.describe = describe_mismatch,
	.advice = SAME_ORDER_ADVICE,
};

static char *describe_transfers(const struct gt_dependencies *dependencies,
				const struct gt_vertex *cause, struct gt_finding *finding)
{
	g_autoptr(GPtrArray) cycle = gt_dependencies_cycle(dependencies, cause),
			     ranks = g_ptr_array_new();
	bool is_one_op = true;
	gt_each(struct gt_vertex, member, cycle)
		if (gt_vertex_is_exchange(member)) {
			g_ptr_array_add(ranks, (void *)member->process);
			gt_finding_add_suspect(finding, member->process->pid,
					       member->process->task);
			is_one_op &= member->node->action == cause->node->action;
		}
	g_autofree char *names = gt_words_ranks(ranks, " and ");
	return g_strdup_printf("%s wait for each other, %s%s", names,
			       is_one_op ? "each in " : "in sends and receives",
			       is_one_op ? cause->node->op : "");
}

const struct gt_rule gt_rule_transfer_cycle = {
	.id = "transfer-unmatched",
	.traits = GT_RULE_DESPITE_BYSTANDERS | GT_RULE_CYCLE | GT_RULE_NAMES_WAITERS,
	.check = is_on_cycle_of_ranks,
	.describe = describe_transfers,
	.advice = "Where ranks exchange tensors, let one side send first.",
};
