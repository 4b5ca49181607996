#include "inspector/analyze/explain/rank_words.h"

#include "inspector/analyze/explain/words.h"

const struct gt_task_id *gt_vertex_rank(const struct gt_vertex *vertex)
{
	return vertex->kind == GT_VERTEX_UNREAD ? &vertex->member->task_id
						: &vertex->process->task_id;
}

bool gt_vertex_is_missing(const struct gt_vertex *vertex)
{
	return vertex->kind != GT_VERTEX_UNREAD || vertex->is_absent;
}

static bool is_unread(const struct gt_vertex *vertex)
{
	return !gt_vertex_is_missing(vertex);
}

char *gt_words_ranks(const GPtrArray *processes, const char *last_separator)
{
	const struct gt_process *first = processes->pdata[0];
	g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(int64_t));
	gt_each(struct gt_process, process, processes)
		gt_number_add(indices, process->task_id.index);
	return first->task_id.job ? gt_words_tasks(first->task_id.job, indices, last_separator)
				  : gt_words_process(first);
}

char *gt_words_awaited_ranks(const struct gt_vertex *exchange,
			     bool (*test)(const struct gt_vertex *), unsigned *count)
{
	const char *job = NULL;
	g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(int64_t));
	gt_each(struct gt_vertex, peer, exchange->next)
		if (test(peer)) {
			job = gt_vertex_rank(peer)->job ? gt_vertex_rank(peer)->job : "task";
			gt_number_add(indices, gt_vertex_rank(peer)->index);
		}
	*count = indices->len;
	return job ? gt_words_tasks(job, indices, " and ") : NULL;
}

/* The default group is the first that a rank makes. */
static void append_group(GString *text, const struct gt_process *process,
			 const struct gt_node *node)
{
	const struct gt_collective_group *group = gt_process_collective_group(process, node->group),
					 *first = gt_at(process->collective_groups, 0);
	if (group && group->backend && group->name && g_strcmp0(group->name, first->name) != 0)
		g_string_append_printf(text, " of group %s", group->name);
}

char *gt_words_exchange(const struct gt_process *process, const struct gt_node *node)
{
	GString *text = g_string_new(node->name);
	append_group(text, process, node);
	if (node->shape)
		g_string_append_printf(text, ", %s", node->shape);
	if (node->module && *node->module)
		g_string_append_printf(text, ", for %s", node->module);
	return g_string_free(text, FALSE);
}

const char *gt_words_op(const struct gt_node *node)
{
	return g_str_equal(node->op, GT_ANY_VALUE) ? "a collective" : node->op;
}

char *gt_words_waiters(const struct gt_vertex *exchange)
{
	g_autofree char *ranks = gt_words_ranks(exchange->waiters, " and ");
	return g_strdup_printf("%s wait%s in %s", ranks, exchange->waiters->len == 1 ? "s" : "",
			       gt_words_op(exchange->node));
}

char *gt_words_wait_for_rank(struct gt_late_rank way)
{
	g_autofree char *waiters = gt_words_waiters(way.exchange);
	g_autofree char *late = way.late->kind == GT_VERTEX_UNREAD
					? gt_words_peer(way.late)
					: gt_words_process_and_pid(way.late->process);
	return g_strconcat(waiters, " for ", late, NULL);
}

char *gt_words_missing(const struct gt_vertex *exchange)
{
	const struct gt_node *node = exchange->node;
	if (node->action != GT_ACTION_COLLECTIVE)
		return g_strdup_printf("waits for %s to %s", node->peer ? node->peer : "any rank",
				       node->action == GT_ACTION_SEND ? "receive" : "send");
	unsigned missing_count, unread_count;
	g_autofree char *missing =
		gt_words_awaited_ranks(exchange, gt_vertex_is_missing, &missing_count);
	g_autofree char *unread = gt_words_awaited_ranks(exchange, is_unread, &unread_count);
	if (!missing && !unread)
		return g_strdup(exchange->uncertain ? "it is not known who has joined"
						    : "all have joined");
	GString *text = g_string_new(missing);
	if (missing)
		g_string_append_printf(text, " %s not joined%s",
				       missing_count == 1 ? "has" : "have", unread ? "; " : "");
	if (unread)
		g_string_append_printf(text, "%s %s not read", unread,
				       unread_count == 1 ? "was" : "were");
	return g_string_free(text, FALSE);
}
