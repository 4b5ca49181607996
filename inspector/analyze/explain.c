#include "inspector/analyze/explain.h"

#include "common/text.h"
#include "inspector/analyze/chain.h"
#include "inspector/analyze/words.h"

enum {
	MOST_NAMED = 2
};

struct gt_finding *gt_explain_cause(const struct gt_stall *stall, const struct gt_rule *rule,
				    const struct gt_vertex *cause, enum gt_severity severity)
{
	struct gt_finding *finding = gt_finding_new(rule->id, severity, rule->advice);
	g_autofree char *subject = gt_words_process_and_pid(stall->process);
	g_autofree char *predicate = rule->describe(stall->trail, cause, finding);
	finding->summary = g_strdup_printf("%s %s.", subject, predicate);
	g_autoptr(gt_chain) chain = gt_chain_new(stall);
	for (unsigned i = chain->links->len; i-- > 0;) {
		const struct gt_link *link = chain->links->pdata[i];
		if (link->node)
			gt_text_add_once(finding->nodes, link->node->name);
	}
	return finding;
}

static char *describe_thread(const struct gt_vertex *vertex)
{
	g_autofree char *thread = gt_words_thread(vertex->process, vertex->thread);
	g_autofree char *process = gt_words_process(vertex->process);
	g_autofree char *where = gt_words_whereabouts(vertex->process, vertex->thread);
	return g_strdup_printf("%s of %s %s", thread, process, where);
}

static char *explain_outside(const struct gt_vertex *doubt, const char **remedy)
{
	if (doubt->kind == GT_VERTEX_THREAD) {
		g_autofree char *thread = describe_thread(doubt);
		*remedy = "check the server at the other end of that connection";
		return g_strdup_printf("%s, waiting for another host", thread);
	}
	g_autofree char *peer = gt_words_peer(doubt);
	*remedy =
		"run `graphtop snapshot` on that process, and give all the files to `graphtop why`";
	if (doubt->host && doubt->host->error) {
		*remedy = "see whether that host is up, since one that is down hangs the job; then "
			  "collect again";
		return g_strdup_printf("it depends on %s, whose host %s was not read", peer,
				       doubt->host->name);
	}
	if (doubt->member)
		return g_strdup_printf("it depends on %s at %s, which was not read", peer,
				       doubt->member->address);
	return g_strdup_printf("it depends on %s, which was not read", peer);
}

static char *explain_motion(const struct gt_stall *stall, const char **remedy)
{
	const struct gt_vertex *doubt = stall->doubt;
	g_autofree char *thread = doubt->thread ? describe_thread(doubt) : NULL;
	*remedy = "look again with a longer --watch";
	if (stall->motion == GT_OUTSIDE)
		return explain_outside(doubt, remedy);
	if (stall->motion == GT_TOO_EARLY)
		return g_strdup("the wait has not been seen to last");
	if (stall->motion == GT_UNSEEN) {
		*remedy = "read the live job with permission to trace it, or once the wait is a "
			  "minute old";
		return g_strdup("without stacks, a thread that is about to end the wait cannot be "
				"ruled out");
	}
	if (stall->motion == GT_BYSTANDER && !thread) {
		g_autofree char *peer = gt_words_peer(doubt);
		return g_strdup_printf("it depends on %s, which is running other steps", peer);
	}
	if (stall->motion == GT_BYSTANDER)
		return g_strdup_printf("%s, and may be about to end the wait", thread);
	if (stall->motion == GT_SLEEPING && doubt->thread) {
		g_autofree char *timeout =
			gt_text_duration(doubt->thread->timeout_ns + GT_MILLISECOND);
		return g_strdup_printf("%s, for %s, and may end the wait when it wakes", thread,
				       timeout);
	}
	*remedy = "read the output of `graphtop stacks`";
	if (doubt->node)
		return g_strdup_printf("what node %s waits for was not found", doubt->node->name);
	if (doubt->step)
		return g_strdup("not all of the step's running nodes could be identified");
	return thread ? g_strdup_printf("%s, and what would wake it is not known", thread)
		      : g_strdup("no known cause fits");
}

char *gt_explain_doubt(const struct gt_stall *stall)
{
	g_autofree char *subject = gt_words_process_and_pid(stall->process);
	const struct gt_job_host *host = stall->doubt->host;
	if (!host || !host->error)
		return g_strdup_printf("%s is waiting, but it cannot be told whether for ever.",
				       subject);
	g_autofree char *peer = gt_words_peer(stall->doubt);
	return g_strdup_printf("%s waits for %s, whose host %s could not be read.", subject, peer,
			       host->name);
}

void gt_explain_gaps(const GPtrArray *stalls, GPtrArray *gaps)
{
	g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free);
	g_autoptr(GHashTable) subjects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							       (GDestroyNotify)g_ptr_array_unref);
	gt_each(struct gt_stall, stall, stalls) {
		const char *remedy;
		g_autofree char *why = explain_motion(stall, &remedy);
		g_autofree char *subject = gt_words_process_and_pid(stall->process);
		if (!g_hash_table_contains(subjects, why)) {
			g_hash_table_insert(subjects, g_strdup(why),
					    g_ptr_array_new_with_free_func(g_free));
			gt_gap_add(reasons, "", why, remedy);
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

char *gt_explain_activity(const struct gt_stall *stall)
{
	g_autofree char *subject = gt_words_process_and_pid(stall->process);
	g_autoptr(gt_chain) chain = gt_chain_new(stall);
	const struct gt_link *first = gt_at(chain->links, 0),
			     *last = gt_at(chain->links, (int64_t)chain->links->len - 1);
	if (!first || !last)
		return g_strdup_printf("%s is in one step, whose nodes keep running.", subject);
	if (g_strcmp0(last->kind, "loop") == 0)
		return g_strdup_printf("%s is in one step, which keeps going round loop %s.",
				       subject, last->name);
	if (!stall->needs_runtime)
		return g_strdup_printf("%s %s.", subject, first->text);
	if (last->node)
		return g_strdup_printf("%s is in one step, which is at work in node %s (%s).",
				       subject, last->node->name, last->node->op);
	g_autofree char *thread =
		stall->cause->thread ? describe_thread(stall->cause) : g_strdup("it is advancing");
	return g_strdup_printf("%s is in one call; %s.", subject, thread);
}
