#include "ui/graphtop/view/why.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/chain.h"
#include "inspector/analyze/explain/words.h"

struct room {
	unsigned stall_lines, links, findings, gaps, groups;
	unsigned evidence, error_evidence; /**< An error shows no stalls, so it has more room. */
};

// With blank lines and "more" lines these add up to less than 40.
static const struct room one_screen = {
	.stall_lines = 17, .links = 10, .findings = 2, .gaps = 2, .evidence = 3, .error_evidence = 8
};
static const struct room with_groups = { .stall_lines = 9,
					 .links = 6,
					 .findings = 2,
					 .gaps = 2,
					 .groups = 5,
					 .evidence = 3,
					 .error_evidence = 6 };
static const struct room no_limit = {
	INT_MAX, INT_MAX, INT_MAX, INT_MAX, INT_MAX, INT_MAX, INT_MAX
};

const char *gt_view_age_lead(const struct gt_diagnosis *diagnosis)
{
	return diagnosis->is_age_known ? " for " : " for at least ";
}

void gt_view_headline(struct gt_page *page, const struct gt_diagnosis *diagnosis)
{
	static const enum gt_style styles[] = { GT_RED,	  GT_RED,  GT_YELLOW,
						GT_GREEN, GT_BOLD, GT_YELLOW };
	g_autofree char *verdict = g_ascii_strup(gt_verdict_name(diagnosis->verdict), -1);
	gt_page_put(page, styles[diagnosis->verdict], "%s", verdict);
	if (diagnosis->age_ns != GT_ABSENT) {
		g_autofree char *age = gt_text_duration(diagnosis->age_ns);
		gt_page_put(page, GT_BOLD, "%s%s", gt_view_age_lead(diagnosis), age);
	}
	gt_page_line(page, GT_BOLD, ": %s", diagnosis->summary);
}

static void put_caller(struct gt_page *page, const struct gt_stall *stall, bool name_process)
{
	const struct gt_thread *thread = stall->user;
	const struct gt_python_frame *frame =
		thread ? gt_at(thread->python, gt_thread_user_frame(thread)) : NULL;
	const char *function =
		thread && !frame ? gt_thread_user_function(stall->process, thread, true) : NULL;
	g_autofree char *process = gt_words_process(stall->process);
	g_autofree char *unnamed = thread ? gt_words_thread(stall->process, thread) : NULL;
	if (name_process)
		gt_page_put(page, GT_PLAIN, "%s  ", process);
	if (frame) {
		gt_page_put(page, GT_BOLD, "%s", frame->function);
		g_autofree char *location = gt_python_frame_location(frame);
		gt_page_put(page, GT_PLAIN, "  %s", location);
	} else {
		gt_page_put(page, GT_BOLD, "%s",
			    function ? function
			    : thread ? unnamed
				     : "a caller elsewhere");
	}
	if (gt_stall_call(stall))
		gt_page_put(page, GT_PLAIN, "  >  %s", gt_stall_call(stall));
	uint64_t id = gt_stall_step(stall);
	g_autofree char *step = gt_words_step(id);
	g_autofree char *overrun = gt_words_overrun(gt_stall_timed_step(stall));
	if (id)
		gt_page_put(page, GT_PLAIN, ", %s", step);
	if (overrun)
		gt_page_put(page, GT_DIM, " (%s)", overrun);
	gt_page_end_line(page);
}

static GPtrArray *chain_rows(const struct gt_chain *chain, bool name_process, unsigned most_links)
{
	GPtrArray *rows = gt_page_rows_new();
	const GPtrArray *links = chain->links;
	for (int64_t i = 0; i < links->len; i++) {
		const struct gt_link *link = links->pdata[i];
		const char *bracket = "";
		if (chain->cycle_start != GT_ABSENT && i >= chain->cycle_start)
			bracket = i == chain->cycle_start ? ".->" : "|";
		if (links->len <= most_links || i < most_links / 2 ||
		    i > links->len - most_links / 2)
			g_ptr_array_add(rows,
					GT_ROW(g_strdup(bracket),
					       name_process ? gt_link_owner(link) : g_strdup(""),
					       gt_link_subject(link), g_strdup(link->text)));
		else if (i == most_links / 2)
			g_ptr_array_add(rows, GT_ROW(g_strdup(bracket),
						     g_strdup_printf("(%u more links)",
								     links->len - most_links + 1)));
	}
	if (chain->cycle_start != GT_ABSENT)
		g_ptr_array_add(rows, GT_ROW(g_strdup("'--"), g_strdup("which closes the cycle")));
	return rows;
}

/* An event loop's own stack is the same whatever its tasks wait for. */
static void add_coroutine_rows(GPtrArray *rows, const struct gt_stall *stall, bool name_process,
			       unsigned most)
{
	const struct gt_vertex *cause = stall->cause;
	const GPtrArray *frames =
		cause->kind == GT_VERTEX_THREAD ? cause->thread->coroutines : NULL;
	for (unsigned i = 0; frames && i < MIN(frames->len, most); i++) {
		g_autofree char *place = gt_python_frame_place(frames->pdata[i]);
		g_ptr_array_add(
			rows,
			GT_ROW(g_strdup(""),
			       name_process ? gt_words_process(cause->process) : g_strdup(""),
			       g_strdup("a coroutine"), g_strconcat("awaits in ", place, NULL)));
	}
}

static void put_groups(struct gt_page *page, const GPtrArray *groups, unsigned most)
{
	g_autofree char *contrast = gt_groups_contrast(groups);
	if (contrast)
		gt_page_line(page, GT_BOLD, "%s", contrast);
	g_autoptr(GPtrArray) rows = gt_page_rows_new();
	for (unsigned i = 0; i < MIN(groups->len, most); i++) {
		const struct gt_group *group = groups->pdata[i];
		g_autofree char *doing = gt_group_doing(group);
		g_ptr_array_add(
			rows, GT_ROW(gt_group_who(group),
				     g_strdup_printf("%s%s%s%s%s", doing, group->place ? " (" : "",
						     group->place ? group->place : "",
						     group->place ? ")" : "",
						     group->is_odd ? "  <- the odd one out" : "")));
	}
	gt_page_end_line(page);
	gt_page_table(page, "  ", rows);
	if (groups->len > most)
		gt_page_line(page, GT_DIM, "  %u more groups are in --json.", groups->len - most);
}

static bool repeats_a_cycle(const struct gt_stall *stall, const struct gt_stall *first)
{
	return stall != first && !stall->needs_runtime && first->cycle &&
	       gt_contains(first->cycle, stall->dependencies->root);
}

/* The first chain names every rank that waits with its own, and goes on through the late rank. */
static void add_repeating_ranks(const struct gt_diagnosis *diagnosis, GHashTable *repeated)
{
	g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_stall, stall, diagnosis->stalls) {
		if (!stall->process->cluster || !stall->thread ||
		    stall->thread->tid != stall->process->pid)
			continue;
		if (g_hash_table_contains(shown, stall->process)) {
			g_hash_table_add(repeated, stall);
			continue;
		}
		g_autoptr(gt_chain) chain = gt_chain_new(stall);
		gt_each(struct gt_link, link, chain->links) {
			g_hash_table_add(shown, (void *)link->process);
			for (unsigned i = 0; link->exchange && i < link->exchange->waiters->len;
			     i++)
				g_hash_table_add(shown, link->exchange->waiters->pdata[i]);
		}
	}
}

/* The stalls of a group's later members only repeat its first one's. */
static GHashTable *repeated_stalls(const struct gt_diagnosis *diagnosis)
{
	g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_stall, stall, diagnosis->stalls)
		g_hash_table_add(reported, stall);
	GHashTable *repeated = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_stall, stall, diagnosis->stalls)
		if (repeats_a_cycle(stall, diagnosis->stalls->pdata[0]))
			g_hash_table_add(repeated, stall);
	add_repeating_ranks(diagnosis, repeated);
	for (unsigned i = 0; gt_diagnosis_shows_groups(diagnosis) && i < diagnosis->groups->len;
	     i++) {
		const struct gt_group *group = diagnosis->groups->pdata[i];
		const struct gt_stall *first = NULL;
		gt_each(struct gt_group_task, task, group->tasks) {
			if (!g_hash_table_contains(reported, task->stall))
				continue;
			if (first && first->rule == task->stall->rule &&
			    task->stall != diagnosis->stalls->pdata[0])
				g_hash_table_add(repeated, (void *)task->stall);
			first = first ? first : task->stall;
		}
	}
	return repeated;
}

/* A launcher or a loader that the report never mentions is no reason to name processes. */
static bool needs_process_names(const struct gt_diagnosis *diagnosis)
{
	const struct gt_stall *first = gt_at(diagnosis->stalls, 0);
	gt_each(struct gt_stall, stall, diagnosis->stalls) {
		g_autoptr(gt_chain) chain = gt_chain_new(stall);
		gt_each(struct gt_link, link, chain->links)
			if (link->process != first->process)
				return true;
		if (stall->process != first->process)
			return true;
	}
	return first && first->process->task && diagnosis->snapshot->processes->len > 1;
}

static void put_stalls(struct gt_page *page, const struct gt_diagnosis *diagnosis,
		       const struct room *room)
{
	bool name_process = needs_process_names(diagnosis);
	unsigned lines = 0, shown = 0;
	g_autoptr(GHashTable) repeated = repeated_stalls(diagnosis);
	unsigned different = diagnosis->stalls->len - g_hash_table_size(repeated);
	gt_each(struct gt_stall, stall, diagnosis->stalls) {
		if (g_hash_table_contains(repeated, stall))
			continue;
		g_autoptr(gt_chain) chain = gt_chain_new(stall);
		g_autoptr(GPtrArray) rows = chain_rows(chain, name_process, room->links);
		add_coroutine_rows(rows, stall, name_process, room->links / 2);
		if ((lines += rows->len + 2) > room->stall_lines)
			break;
		gt_page_end_line(page);
		put_caller(page, stall, name_process && shown > 0);
		gt_page_table(page, "  ", rows);
		shown++;
	}
	if (shown < different)
		gt_page_line(page, GT_DIM, "%u more waiting threads are in --json.",
			     different - shown);
}

static void put_finding(struct gt_page *page, const struct gt_finding *finding, bool has_headline,
			unsigned most_evidence)
{
	if (!has_headline) {
		gt_page_end_line(page);
		gt_report_summary(page, "", finding);
	}
	for (unsigned i = 0; i < MIN(finding->evidence->len, most_evidence); i++) {
		gt_page_put(page, GT_PLAIN, "%s", (char *)finding->evidence->pdata[i]);
		if (i + 1 == most_evidence && finding->evidence->len > most_evidence)
			gt_page_put(page, GT_DIM, " (%u more in --json)",
				    finding->evidence->len - most_evidence);
		gt_page_end_line(page);
	}
	gt_page_end_line(page);
	gt_report_own_advice(page, "", finding->advice);
	if (has_headline)
		gt_page_put(page, GT_DIM, " [%s]", finding->id);
	gt_page_end_line(page);
}

/* Prints one line for each place that threads are in, then the first note's advice. */
static void put_backtrace_notes(struct gt_page *page, const struct gt_diagnosis *diagnosis,
				unsigned most_lines)
{
	const struct gt_finding *first = diagnosis->findings->pdata[0];
	unsigned lines = 0;
	gt_page_end_line(page);
	gt_each(struct gt_finding, finding, diagnosis->findings)
		gt_each(char, place, finding->evidence) {
			if (lines++ >= most_lines)
				continue;
			if (diagnosis->snapshot->processes->len > 1)
				gt_page_put(page, GT_DIM, "  %s:", finding->path);
			gt_page_line(page, finding == first ? GT_BOLD : GT_PLAIN, "  %s", place);
		}
	if (lines > most_lines)
		gt_page_line(page, GT_DIM, "  %u more places are in `graphtop stacks`.",
			     lines - most_lines);
	put_finding(page, first, true, 0);
	gt_report_gaps(page, diagnosis->gaps, MIN(diagnosis->gaps->len, 2));
}

static void put_report(struct gt_page *page, const struct gt_diagnosis *diagnosis,
		       const struct room *room)
{
	const GPtrArray *findings = diagnosis->findings;
	gt_view_headline(page, diagnosis);
	if (diagnosis->is_from_backtraces) {
		put_backtrace_notes(page, diagnosis, room->stall_lines);
		return;
	}
	if (gt_diagnosis_shows_groups(diagnosis))
		put_groups(page, diagnosis->groups, room->groups);
	put_stalls(page, diagnosis, room);
	if (diagnosis->deadline) {
		gt_page_end_line(page);
		gt_page_line(page, GT_PLAIN, "%s", diagnosis->deadline);
	}
	bool is_error = diagnosis->verdict == GT_VERDICT_ERROR;
	if (is_error)
		gt_page_end_line(page);
	for (unsigned i = 0; i < MIN(findings->len, room->findings); i++)
		put_finding(page, findings->pdata[i],
			    i == 0 && (is_error || diagnosis->verdict == GT_VERDICT_HUNG),
			    is_error ? room->error_evidence : room->evidence);
	if (findings->len > room->findings)
		gt_page_line(page, GT_DIM, "%u more findings are in --json.",
			     findings->len - room->findings);
	gt_report_gaps(page, diagnosis->gaps, findings->len >= room->findings ? 1 : room->gaps);
}

void gt_view_why(struct gt_page *page, const struct gt_diagnosis *diagnosis)
{
	put_report(page, diagnosis,
		   gt_diagnosis_shows_groups(diagnosis) ? &with_groups : &one_screen);
}

void gt_view_why_whole(struct gt_page *page, const struct gt_diagnosis *diagnosis)
{
	put_report(page, diagnosis, &no_limit);
}
