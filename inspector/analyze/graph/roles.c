#include "inspector/analyze/graph/roles.h"

#include "common/base/text.h"
#include "inspector/analyze/graph/motion.h"

enum {
	MOST_GENERATIONS = 64 /**< The parents in a damaged snapshot may form a circle. */
};

struct member {
	const struct gt_process *process;
	const struct gt_thread *main_thread;
	struct member *parent;
	bool has_child, has_forked_writer, has_main_work_below;
	enum gt_process_role role;
};

struct gt_process_roles {
	GHashTable *members; /**< By process. */
};

bool gt_thread_is_exiting(const struct gt_thread *thread)
{
	return gt_thread_is_inside(thread, "*threading.py", "_shutdown") ||
	       gt_thread_is_inside(thread, "*multiprocess*/util.py", "_exit_function") ||
	       gt_thread_is_inside(thread, "*concurrent/futures/*", "_python_exit");
}

static struct member *member_of(const struct gt_process_roles *roles,
				const struct gt_process *process)
{
	return g_hash_table_lookup(roles->members, process);
}

/*
 * Whether the process only waits for its children. Reading a pipe counts if the child is another
 * program, whose log it relays, but not if the child is a fork, which sends it data.
 */
static bool supervises(const struct member *member)
{
	const struct gt_thread *thread = member->main_thread;
	if (!member->has_child || !thread || thread->entry || gt_thread_is_exiting(thread))
		return false;
	if (!member->process->python)
		return !gt_thread_is_computing(member->process, thread);
	if (thread->wait == GT_WAIT_CHILD || thread->object == GT_OBJECT_PROCESS ||
	    gt_thread_has_python_kind(thread, GT_FRAME_LAUNCHER))
		return true;
	if (thread->object != GT_OBJECT_NONE && thread->object != GT_OBJECT_EVENT_LOOP)
		return false;
	if (thread->wait == GT_WAIT_PIPE_READ && GT_MATCHES(thread->syscall, "read*"))
		return !member->has_forked_writer &&
		       !gt_thread_is_inside(thread, "*multiprocess*/connection.py", "recv*");
	return thread->wait == GT_WAIT_PIPE_READ || thread->wait == GT_WAIT_EVENTS;
}

static const struct member *awaited_ancestor(const struct member *member)
{
	const struct member *ancestor = member->parent;
	for (int i = 0; ancestor && i < MOST_GENERATIONS; i++, ancestor = ancestor->parent)
		if (gt_numbers_have(member->main_thread->peers, ancestor->process->pid))
			return ancestor;
	return NULL;
}

/* Whether the process is a helper that waits for more work, or has run ahead of its consumer. */
static bool serves(const struct member *member)
{
	const struct gt_thread *thread = member->main_thread;
	if (!thread || thread->entry || !member->parent)
		return false;
	if (member->process->loader_worker != GT_ABSENT)
		return true;
	if (!member->process->python && !member->process->runtime)
		return thread->wait == GT_WAIT_PIPE_READ;
	const struct member *ancestor = awaited_ancestor(member);
	if (!ancestor || thread->wait == GT_WAIT_FILE_LOCK)
		return false;
	return !supervises(ancestor) ||
	       (thread->wait != GT_WAIT_PIPE_WRITE && !gt_thread_runs_user_code(thread) &&
		(member->process->forked || gt_thread_is_inside(thread, "*multiprocess*/*", "*") ||
		 gt_thread_is_inside(thread, "*/loky/*", "*")));
}

static void link_parents(const struct gt_snapshot *snapshot, const struct gt_process_roles *roles)
{
	g_autoptr(GHashTable) pids = g_hash_table_new(g_int64_hash, g_int64_equal);
	gt_each(struct gt_process, process, snapshot->processes)
		if (!process->outside_job)
			g_hash_table_add(pids, &process->pid);
	gt_each(struct gt_process, process, snapshot->processes) {
		if (process->outside_job || process->parent == process->pid ||
		    !g_hash_table_contains(pids, &process->parent))
			continue;
		struct member *parent =
			member_of(roles, gt_snapshot_process(snapshot, process, process->parent));
		member_of(roles, process)->parent = parent;
		if (!parent || process->state == GT_PROCESS_EXITED)
			continue;
		parent->has_child = true;
		parent->has_forked_writer |=
			process->forked && parent->main_thread &&
			gt_numbers_have(parent->main_thread->peers, process->pid);
	}
}

static void make_main(struct member *member)
{
	member->role = GT_PROCESS_ROLE_MAIN;
	for (struct member *above = member->parent; above && !above->has_main_work_below;
	     above = above->parent)
		above->has_main_work_below = true;
}

static bool is_script(const struct member *member)
{
	return member->process->python || member->process->runtime;
}

static bool may_be_main(const struct member *member)
{
	return !member->process->outside_job && member->process->state != GT_PROCESS_EXITED &&
	       !serves(member);
}

static bool is_below_main_work(const struct member *member)
{
	const struct member *above = member->parent;
	for (int i = 0; above && i < MOST_GENERATIONS; i++, above = above->parent)
		if (above->role == GT_PROCESS_ROLE_MAIN)
			return true;
	return false;
}

/* A program such as `tail -f` is only a tool if it is a sibling or descendant of the main work. */
static bool is_tool(const struct member *member)
{
	return !is_script(member) && member->parent &&
	       (member->parent->has_main_work_below || is_below_main_work(member));
}

static void assign(GPtrArray *members)
{
	gt_each(struct member, member, members)
		if (is_script(member) && may_be_main(member) && !supervises(member))
			make_main(member);
	g_autoptr(GPtrArray) programs = g_ptr_array_new();
	gt_each(struct member, member, members)
		if (!is_script(member) && may_be_main(member) && !supervises(member) &&
		    !is_tool(member))
			g_ptr_array_add(programs, member);
	gt_each(struct member, member, programs)
		make_main(member);
	// If no descendant does main work, the innermost launcher counts as the main process.
	for (unsigned i = members->len; i-- > 0;) {
		struct member *member = members->pdata[i];
		if (member->role == GT_PROCESS_ROLE_MAIN || !may_be_main(member) ||
		    !supervises(member))
			continue;
		if (member->has_main_work_below)
			member->role = GT_PROCESS_ROLE_LAUNCHER;
		else if (!is_tool(member))
			make_main(member);
	}
}

struct gt_process_roles *gt_process_roles_new(const struct gt_snapshot *snapshot)
{
	struct gt_process_roles *roles = g_new(struct gt_process_roles, 1);
	roles->members = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	gt_each(struct gt_process, process, snapshot->processes) {
		struct member member = { process, gt_process_thread(process, process->pid),
					 .role = GT_PROCESS_ROLE_HELPER };
		g_ptr_array_add(members, g_memdup2(&member, sizeof member));
		g_hash_table_insert(roles->members, process, members->pdata[members->len - 1]);
	}
	link_parents(snapshot, roles);
	assign(members);
	return roles;
}

void gt_process_roles_free(struct gt_process_roles *roles)
{
	if (roles)
		g_hash_table_unref(roles->members);
	g_free(roles);
}

enum gt_process_role gt_process_role(const struct gt_process_roles *roles,
				     const struct gt_process *process)
{
	return member_of(roles, process)->role;
}

bool gt_process_is_beside_job(const struct gt_process_roles *roles,
			      const struct gt_process *process)
{
	return process->outside_job ||
	       (gt_process_role(roles, process) == GT_PROCESS_ROLE_LAUNCHER &&
		!gt_process_runs_graphs(process) && !process->cluster &&
		gt_process_is_running(process));
}

const struct gt_process *gt_process_parent(const struct gt_process_roles *roles,
					   const struct gt_process *process)
{
	const struct member *parent = member_of(roles, process)->parent;
	return parent ? parent->process : NULL;
}
