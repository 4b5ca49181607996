#include "inspector/analyze/explain/doubts.h"

#include "common/base/text.h"
#include "inspector/analyze/explain/rank_words.h"
#include "inspector/analyze/explain/wait_words.h"
#include "inspector/analyze/explain/words.h"

enum {
	MOST_NAMED = 2
};

static bool is_thread(const struct gt_vertex *vertex)
{
	return vertex->kind == GT_VERTEX_THREAD || vertex->kind == GT_VERTEX_CALL;
}

static bool is_peer(const struct gt_vertex *vertex)
{
	return vertex->kind == GT_VERTEX_PROCESS || vertex->kind == GT_VERTEX_UNREAD ||
	       vertex->kind == GT_VERTEX_ANY_THREAD;
}

static char *peer_reason(const struct gt_doubt *doubt)
{
	const struct gt_vertex *vertex = doubt->vertex;
	g_autofree char *peer = gt_words_peer(vertex);
	if (doubt->motion == GT_BYSTANDER)
		return g_strdup_printf("it depends on %s, which is running other steps", peer);
	if (doubt->motion == GT_STARTING && vertex->process->cluster)
		return g_strdup_printf("%s has not connected to the job, but may still be starting",
				       peer);
	if (doubt->motion == GT_STARTING)
		return g_strdup_printf("nothing listens at %s, but %s may still be starting",
				       vertex->member->address, peer);
	if (vertex->host && vertex->host->error)
		return g_strdup_printf("it depends on %s, whose host %s was not read", peer,
				       vertex->host->name);
	if (vertex->member && !vertex->process->cluster)
		return g_strdup_printf("it depends on %s at %s, which was not read", peer,
				       vertex->member->address);
	return g_strdup_printf("it depends on %s, which was not read", peer);
}

static char *thread_reason(const struct gt_doubt *doubt)
{
	const struct gt_process *process = doubt->vertex->process;
	const struct gt_thread *thread = doubt->vertex->thread;
	g_autofree char *where = gt_words_thread_at(process, thread);
	g_autofree char *wait = gt_words_wait(process, thread);
	g_autofree char *timeout = gt_text_duration(MAX(thread->timeout_ns, 0) + GT_MILLISECOND);
	switch (doubt->motion) {
	case GT_BYSTANDER:
		return g_strdup_printf("%s, and may be about to end the wait", where);
	case GT_SLEEPING:
		return thread->timeout_ns == GT_ABSENT
			       ? g_strdup_printf("%s, and only sleeps", where)
			       : g_strdup_printf("%s, for %s, and may end the wait when it wakes",
						 where, timeout);
	case GT_WAKING:
		return g_strdup_printf("%s, and has run, but was not seen to finish anything",
				       where);
	case GT_OUTSIDE:
	case GT_BY_DESIGN:
		return g_strdup_printf("%s, and %s", where, wait);
	default:
		if (thread->wait == GT_WAIT_SPIN)
			return g_strdup_printf("%s, and %s", where, wait);
		return g_strdup_printf("%s, and what would wake it is not known", where);
	}
}

char *gt_doubt_reason(const struct gt_doubt *doubt)
{
	const struct gt_vertex *vertex = doubt->vertex;
	if (doubt->motion == GT_TOO_EARLY)
		return g_strdup("the wait has not been seen to last");
	if (doubt->motion == GT_UNSEEN)
		return g_strdup("without stacks, a thread that is about to end the wait cannot be "
				"ruled out");
	if (is_peer(vertex))
		return peer_reason(doubt);
	if (is_thread(vertex))
		return thread_reason(doubt);
	if (gt_vertex_is_exchange(vertex))
		return g_strdup_printf("no rank is known to be missing from %s",
				       vertex->node->name);
	if (vertex->node)
		return g_strdup_printf("what node %s waits for was not found", vertex->node->name);
	return g_strdup("not all of the step's running nodes could be identified");
}

static const char *remedy_for(const struct gt_stall *stall)
{
	const struct gt_vertex *vertex = stall->doubt;
	if (vertex->host && vertex->host->error)
		return "see whether that host is up, since one that is down hangs the job; then "
		       "collect again";
	if (vertex->member && vertex->process->cluster && stall->motion != GT_STARTING)
		return "run `graphtop collect` on the job's hosts, and give its directory to "
		       "`graphtop why`";
	if (is_peer(vertex) && stall->motion != GT_STARTING && stall->motion != GT_BYSTANDER)
		return "run `graphtop snapshot` on that process, and give all the files to "
		       "`graphtop why`";
	switch (stall->motion) {
	case GT_UNSEEN:
		return "read the live job with permission to trace it, or once the wait is a "
		       "minute old";
	case GT_STARTING:
		return "see whether that task is on its way, or read its log if it has ended";
	case GT_OUTSIDE:
		return vertex->thread && vertex->thread->wait == GT_WAIT_FILE
			       ? "check that file, and the device or server behind it"
			       : "check the other end of that connection";
	case GT_UNEXPLAINED:
		return "read the output of `graphtop stacks`";
	default:
		return "look again, or with a longer --watch";
	}
}

static char *describe_step_wait(const struct gt_stall *stall)
{
	const struct gt_vertex *cause = stall->cause;
	if (cause->resource) {
		g_autofree char *name = gt_words_resource_name(cause->resource);
		return g_strconcat("waits on ", name, NULL);
	}
	return cause->node ? g_strconcat("waits for node ", cause->node->name, NULL)
			   : g_strdup("waits for a step");
}

/* Describes the end of the chain, as a phrase that follows the name of the waiting process. */
static char *describe_chain_end(const struct gt_stall *stall)
{
	const struct gt_vertex *cause = stall->cause;
	if (is_peer(stall->doubt) && stall->needs_runtime) {
		g_autofree char *peer = gt_words_peer(stall->doubt);
		return g_strconcat("waits for ", peer, NULL);
	}
	if (!stall->thread || stall->thread->entry) {
		if (cause->kind != GT_VERTEX_THREAD)
			return describe_step_wait(stall);
	} else if (cause->kind != GT_VERTEX_THREAD) {
		cause = stall->dependencies->root;
	}
	g_autofree char *wait = gt_words_wait(cause->process, cause->thread);
	if (cause->thread == stall->thread)
		return g_steal_pointer(&wait);
	g_autofree char *who = gt_words_other_thread(stall->process, cause);
	return g_strdup_printf("waits for %s, which %s", who, wait);
}

static char *describe_wait(const struct gt_stall *stall)
{
	const struct gt_vertex *cause = stall->motion == GT_STARTING ? stall->doubt : stall->cause;
	struct gt_late_rank way = gt_dependencies_late_rank(stall->dependencies, cause);
	if (gt_vertex_is_exchange(cause)) {
		g_autofree char *waiters = gt_words_waiters(cause),
				*missing = gt_words_missing(cause);
		return cause->node->action == GT_ACTION_COLLECTIVE
			       ? g_strconcat(waiters, "; ", missing, NULL)
			       : g_steal_pointer(&waiters);
	}
	if (!way.exchange) {
		g_autofree char *subject = gt_words_process_and_pid(stall->process),
				*end = describe_chain_end(stall);
		return g_strconcat(subject, " ", end, NULL);
	}
	g_autofree char *lead = gt_words_wait_for_rank(way);
	if (cause->kind != GT_VERTEX_THREAD)
		return g_steal_pointer(&lead);
	g_autofree char *wait = gt_words_wait(cause->process, cause->thread);
	g_autofree char *who = gt_words_other_thread(way.late->process, cause);
	return cause == way.late
		       ? g_strdup_printf("%s, which %s", lead, wait)
		       : g_strdup_printf("%s, and that for %s, which %s", lead, who, wait);
}

static char *describe_outlook(const struct gt_stall *stall)
{
	const struct gt_vertex *doubt = stall->doubt;
	if (stall->motion == GT_TOO_EARLY)
		return g_strdup("It is too early to tell whether that lasts");
	const struct gt_vertex *waiter = gt_dependencies_previous(stall->dependencies, doubt);
	if (stall->motion == GT_STARTING)
		return g_strdup(waiter && waiter->thread &&
						waiter->thread->entry_facts.kinds &
							GT_FRAME_RECONNECTS
					? "That has gone, but may be restarted"
					: "That is not running, but may still be starting");
	if (stall->motion == GT_UNREAD)
		return g_strdup("What it depends on was not all read");
	if (is_thread(doubt) && doubt != stall->cause && doubt->thread != stall->thread &&
	    stall->motion != GT_UNSEEN) {
		g_autofree char *who = gt_words_other_thread(stall->process, doubt);
		who[0] = (char)(doubt->thread->tid == doubt->process->pid &&
						doubt->process != stall->process
					? who[0]
					: g_ascii_toupper(who[0]));
		return g_strconcat(who, " could still end the wait", NULL);
	}
	return g_strdup(stall->motion == GT_UNEXPLAINED ? "graphtop cannot tell what would end that"
							: "That may still end");
}

char *gt_doubt_summary(const struct gt_stall *stall)
{
	g_autofree char *wait = describe_wait(stall), *outlook = describe_outlook(stall);
	const struct gt_host *host = stall->doubt->host;
	if (host && host->error)
		return g_strdup_printf("%s, whose host %s could not be read.", wait, host->name);
	return g_strdup_printf("%s. %s.", wait, outlook);
}

char *gt_doubt_deadline(const struct gt_stall *stall, int64_t patience_ns)
{
	if (!stall->has_deadline)
		return NULL;
	g_autofree char *age = gt_text_duration(stall->age_ns),
			*patience = gt_text_duration(patience_ns);
	g_autofree char *left =
		gt_text_duration(MAX(patience_ns - stall->age_ns, 0) + GT_SECOND - 1);
	if (gt_process_is_core(stall->process))
		return g_strdup(
			"A core does not tell how long this has lasted. If that was too long, "
			"--patience 0 counts it as hung.");
	if (stall->is_age_known)
		return g_strdup_printf(
			"It has lasted %s, and counts as hung in %s, when that reaches "
			"--patience (%s).",
			age, left, patience);
	return g_strdup_printf(
		"Its age is not known, since the kernel's record starts anew whenever a "
		"thread wakes. It counts as hung if it lasts through --watch %d (the --patience).",
		(int)((patience_ns + GT_SECOND - 1) / GT_SECOND));
}

void gt_doubts_add_gaps(const GPtrArray *stalls, GPtrArray *gaps)
{
	g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free);
	g_autoptr(GHashTable) subjects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							       (GDestroyNotify)g_ptr_array_unref);
	gt_each(struct gt_stall, stall, stalls) {
		g_autofree char *why =
			gt_doubt_reason(&(struct gt_doubt){ stall->motion, stall->doubt });
		g_autofree char *subject = gt_words_process_and_pid(stall->process);
		if (!g_hash_table_contains(subjects, why)) {
			g_hash_table_insert(subjects, g_strdup(why),
					    g_ptr_array_new_with_free_func(g_free));
			gt_gap_add(reasons, "", why, remedy_for(stall));
		}
		gt_text_add_once(g_hash_table_lookup(subjects, why), subject);
	}
	gt_each(struct gt_gap, reason, reasons) {
		g_autofree char *names =
			gt_text_list(g_hash_table_lookup(subjects, reason->why), MOST_NAMED);
		g_autofree char *what = g_strdup_printf("whether %s will go on", names);
		gt_gap_add(gaps, what, reason->why, reason->remedy);
	}
}
