#include "inspector/source/follow.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

#include "common/freestanding/limits.h"
#include "common/process/procfs.h"
#include "inspector/source/family.h"
#include "inspector/source/job.h"
#include "inspector/source/live.h"

enum {
	MOST_OUTSIDERS = 32
};

struct search {
	struct gt_snapshot *snapshot;
	const struct gt_capture_options *options;
	struct gt_proc_index *index;
	GHashTable *by_pid, *heads;
	unsigned room, outsiders;
};

static struct gt_process *add_unreadable(struct gt_snapshot *snapshot, int64_t pid,
					 const GError *failure)
{
	struct gt_process *process = gt_attach_identity(snapshot, (int)pid, NULL);
	struct gt_proc_stat stat;
	if (process && failure->code == GT_ERROR_GONE) {
		process->state = GT_PROCESS_EXITED;
		if (gt_proc_stat((int)pid, 0, &stat) && WIFSIGNALED(stat.wait_status) &&
		    sigabbrev_np(WTERMSIG(stat.wait_status)))
			process->fatal_signal =
				g_strconcat("SIG", sigabbrev_np(WTERMSIG(stat.wait_status)), NULL);
	} else if (process) {
		g_autofree char *what = g_strdup_printf("process %" PRId64, pid);
		process->state = GT_PROCESS_UNREADABLE;
		gt_process_add_decisive_gap(process, what, failure->message,
					    "remove that cause and look again");
	}
	return process;
}

/* With @p error, failing to read the process is an error. Without, it is a gap. */
static struct gt_process *look_at(struct search *search, int64_t pid, GError **error)
{
	struct gt_process *process = g_hash_table_lookup(search->by_pid, GINT_TO_POINTER(pid));
	if (process)
		return process;
	g_autoptr(GError) failure = NULL;
	process = gt_snapshot_add_live_process(search->snapshot, (int)pid, search->options,
					       search->index, &failure);
	if (process)
		gt_job_locate_members(process, search->index);
	else if (error)
		g_propagate_error(error, g_steal_pointer(&failure));
	else
		process = add_unreadable(search->snapshot, pid, failure);
	if (process)
		g_hash_table_insert(search->by_pid, GINT_TO_POINTER(pid), process);
	return process;
}

static bool is_known(const struct search *search, int64_t pid)
{
	return g_hash_table_contains(search->by_pid, GINT_TO_POINTER(pid));
}

static struct gt_process *add_found(struct search *search, int64_t pid)
{
	if (is_known(search, pid) || search->snapshot->processes->len < search->room)
		return look_at(search, pid, NULL);
	gt_process_add_decisive_gap(
		search->snapshot->processes->pdata[0], "some processes of the job",
		"it has more on this host than graphtop follows", "give their pids as well");
	return NULL;
}

/* A relative that we may not read, such as sudo, matters only if something waits for it. */
static void add_relative(struct search *search, int64_t pid)
{
	bool was_known = is_known(search, pid);
	struct gt_process *process = !search->options->socket_only || gt_pid_has_runtime((int)pid)
					     ? add_found(search, pid)
					     : NULL;
	if (process && (!was_known || process->outside_job))
		process->outside_job =
			process->state == GT_PROCESS_UNREADABLE && !gt_pid_has_runtime((int)pid);
}

static void add_family(struct search *search, int64_t pid)
{
	int64_t head = gt_family_head(pid);
	if (!g_hash_table_add(search->heads, GINT_TO_POINTER(head)))
		return;
	g_autoptr(GArray) descendants = gt_process_tree_descendants(search->index->tree, head);
	add_relative(search, head);
	for (unsigned i = 0; i < descendants->len; i++) {
		add_relative(search, gt_number_at(descendants, i));
		g_hash_table_add(search->heads, GINT_TO_POINTER(gt_number_at(descendants, i)));
	}
}

static bool awaits_input(const struct gt_thread *thread)
{
	return thread->reads_input && thread->wait == GT_WAIT_PIPE_READ &&
	       thread->object == GT_OBJECT_NONE;
}

static void add_peer(struct search *search, const struct gt_process *waiter,
		     const struct gt_thread *thread, int64_t pid)
{
	if (is_known(search, pid) || gt_pid_is_own_ancestor(pid) || search->options->socket_only)
		return;
	if (!waiter->outside_job && gt_family_shares_group(waiter->pid, pid)) {
		add_relative(search, pid);
		return;
	}
	if (awaits_input(thread))
		return;
	struct gt_process *peer =
		search->outsiders++ < MOST_OUTSIDERS ? add_found(search, pid) : NULL;
	if (peer)
		peer->outside_job = true;
}

/* Reading standard input from outside the job counts as waiting for a request. */
static void note_outside_input(const struct search *search, struct gt_thread *thread)
{
	for (unsigned i = 0; i < thread->peers->len; i++) {
		const struct gt_process *peer = g_hash_table_lookup(
			search->by_pid, GINT_TO_POINTER(gt_number_at(thread->peers, i)));
		if (peer && !peer->outside_job)
			return;
	}
	if (awaits_input(thread))
		thread->object = GT_OBJECT_REQUEST;
}

static void follow_from(struct search *search, const struct gt_process *process)
{
	if (!process->outside_job &&
	    !g_hash_table_contains(search->heads, GINT_TO_POINTER(process->pid)))
		add_family(search, process->pid);
	gt_each(struct gt_member, member, process->members) {
		struct gt_process *task =
			member->pid == GT_ABSENT ? NULL : add_found(search, member->pid);
		if (task)
			task->outside_job &= process->outside_job;
	}
	for (unsigned i = 0; !process->outside_job && i < process->clients->len; i++) {
		int64_t pid = gt_number_at(process->clients, i);
		const struct gt_process *client =
			g_hash_table_lookup(search->by_pid, GINT_TO_POINTER(pid));
		if ((!client || client->outside_job) && gt_pid_has_runtime((int)pid))
			add_relative(search, pid);
	}
	gt_each(struct gt_thread, thread, process->threads) {
		for (unsigned i = 0; i < thread->peers->len; i++)
			add_peer(search, process, thread, gt_number_at(thread->peers, i));
		note_outside_input(search, thread);
	}
}

static struct search search_new(struct gt_snapshot *snapshot,
				const struct gt_capture_options *options, unsigned given)
{
	return (struct search){ .snapshot = snapshot,
				.options = options,
				.index = gt_proc_index_new(),
				.by_pid = g_hash_table_new(NULL, NULL),
				.heads = g_hash_table_new(NULL, NULL),
				.room = given + GT_MAX_PROCESSES };
}

static void search_clear(struct search *search)
{
	gt_proc_index_free(search->index);
	g_hash_table_unref(search->by_pid);
	g_hash_table_unref(search->heads);
}

static void follow_all(struct search *search)
{
	gt_each(struct gt_process, process, search->snapshot->processes)
		if (search->options->follow)
			follow_from(search, process);
}

struct gt_snapshot *gt_follow(const GArray *pids, const struct gt_capture_options *options,
			      GError **error)
{
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	struct search search = search_new(snapshot, options, pids->len);
	GError *failure = NULL;
	for (unsigned i = 0; i < pids->len && !failure; i++)
		look_at(&search, gt_number_at(pids, i), options->skip_unreadable ? NULL : &failure);
	if (failure)
		g_propagate_error(error, failure);
	else
		follow_all(&search);
	search_clear(&search);
	return failure ? NULL : g_steal_pointer(&snapshot);
}

static bool replace(struct search *search, struct gt_process *old)
{
	g_autoptr(gt_snapshot) scratch = gt_snapshot_new();
	struct gt_process *process = gt_snapshot_add_live_process(
		scratch, (int)old->pid, search->options, search->index, NULL);
	unsigned position;
	if (!process || process->start_ticks != old->start_ticks ||
	    !g_ptr_array_find(search->snapshot->processes, old, &position))
		return false;
	gt_job_locate_members(process, search->index);
	process->outside_job = old->outside_job;
	search->snapshot->processes->pdata[position] = process;
	scratch->processes->pdata[0] = old;
	return true;
}

bool gt_follow_again(struct gt_snapshot *snapshot, const GPtrArray *processes,
		     const struct gt_capture_options *options)
{
	struct search search = search_new(snapshot, options, 0);
	bool has_replaced = false;
	gt_each(struct gt_process, process, processes)
		has_replaced |= replace(&search, process);
	gt_each(struct gt_process, process, snapshot->processes) {
		g_hash_table_insert(search.by_pid, GINT_TO_POINTER(process->pid), process);
		search.outsiders += process->outside_job;
	}
	follow_all(&search);
	search_clear(&search);
	return has_replaced;
}
