#include "inspector/analyze/rules/search.h"

#include "inspector/analyze/graph/edges.h"
#include "inspector/analyze/graph/limits.h"
#include "inspector/analyze/rules/age.h"
#include "inspector/analyze/rules/expected_waits.h"
#include "inspector/analyze/rules/judge.h"
#include "inspector/analyze/rules/rules.h"

enum {
	MANY_DEPENDENCIES =
		512 /**< The number of dependencies from which a stall's result is reused. */
};

struct search {
	struct gt_judge judge;
	const struct gt_process_roles *roles;
	GPtrArray *stalls;
	/** The last stall with many dependencies and a known cause. */
	const struct gt_stall *reusable;
	size_t dependency_vertices, path_vertices;
	unsigned left_out;
};

static void stall_free(void *data)
{
	struct gt_stall *stall = data;
	gt_dependencies_free(stall->dependencies);
	g_clear_pointer(&stall->cycle, g_ptr_array_unref);
	g_array_unref(stall->doubts);
	g_free(stall);
}

/* Returns the node by which the expanded @p call is in the same exchange as @p cause, or NULL. */
static const struct gt_vertex *find_own_part(const struct gt_vertex *call,
					     const struct gt_vertex *cause)
{
	gt_each(struct gt_vertex, step, call->next)
		for (unsigned i = 0; cause->waiters && step->next && i < step->next->len; i++)
			if (((struct gt_vertex *)step->next->pdata[i])->waiters == cause->waiters)
				return step->next->pdata[i];
	return NULL;
}

/*
 * In a cycle through a thousand workers, each would depend on all the others. To avoid that cost, a
 * wait that is a dependency of @p judged, and leads to its cause, takes over that cause.
 */
static bool inherit(struct gt_stall *stall, const struct gt_stall *judged, struct gt_vertex *root)
{
	if (!judged || root->kind != GT_VERTEX_CALL ||
	    !gt_dependencies_has(judged->dependencies, root))
		return false;
	const struct gt_vertex *own = find_own_part(root, judged->cause),
			       *cause = own ? own : judged->cause;
	g_autoptr(gt_dependencies) dependencies =
		gt_dependencies_until(judged->dependencies->graph, root, cause);
	if (!gt_dependencies_has(dependencies, cause))
		return false;
	stall->dependencies = g_steal_pointer(&dependencies);
	stall->needs_runtime = true;
	stall->rule = judged->rule;
	stall->cause = stall->doubt = cause;
	stall->cycle = judged->cycle && !own ? g_ptr_array_ref(judged->cycle) : NULL;
	gt_stall_find_age(stall);
	return true;
}

static struct gt_stall *follow(struct search *search, struct gt_vertex *root,
			       enum gt_process_role role)
{
	struct gt_stall *stall = g_new0(struct gt_stall, 1);
	stall->process = root->process;
	stall->thread = stall->user = root->thread;
	stall->role = role;
	stall->doubts = g_array_new(FALSE, FALSE, sizeof(struct gt_doubt));
	if (inherit(stall, search->reusable, root))
		return stall;
	stall->dependencies = gt_dependencies_new(search->judge.graph, root);
	if (!stall->dependencies) {
		stall_free(stall);
		return NULL;
	}
	gt_judge_stall(&search->judge, stall);
	if (stall->rule && !stall->is_overdue &&
	    stall->dependencies->vertices->len >= MANY_DEPENDENCIES)
		search->reusable = stall;
	return stall;
}

static struct gt_stall *add_stall(struct search *search, struct gt_vertex *root,
				  enum gt_process_role role)
{
	bool has_room = !search->left_out && search->dependency_vertices < GT_MAX_DEPENDENCIES &&
			search->path_vertices < GT_MAX_PATH_VERTICES;
	struct gt_stall *stall = has_room ? follow(search, root, role) : NULL;
	if (!stall) {
		search->left_out++;
		return NULL;
	}
	g_ptr_array_add(search->stalls, stall);
	g_autoptr(GPtrArray) path = gt_dependencies_path(stall->dependencies, stall->cause);
	search->path_vertices += path->len + (stall->cycle ? stall->cycle->len : 0);
	search->dependency_vertices += stall->dependencies->vertices->len;
	return stall;
}

static struct gt_stall *add_thread(struct search *search, const struct gt_process *process,
				   const struct gt_thread *thread, enum gt_process_role role)
{
	struct gt_vertex root = { .kind = thread->entry ? GT_VERTEX_CALL : GT_VERTEX_THREAD,
				  .process = process,
				  .thread = thread };
	return add_stall(search, gt_graph_vertex(search->judge.graph, root), role);
}

/* Waits for locks are followed in any thread, because a cycle of them is never intended. */
static bool may_be_deadlocked(const struct gt_process *process, const struct gt_thread *thread)
{
	if (thread->wait == GT_WAIT_MUTEX || thread->wait == GT_WAIT_GIL)
		return thread->role == GT_ROLE_APPLICATION || !gt_process_runs_graphs(process);
	return thread->object == GT_OBJECT_LOCK &&
	       (thread->owner != GT_ABSENT || thread->owner_gone);
}

/* Where the main thread only keeps the process alive, or serves, the work is on other threads. */
static bool works_for(const struct gt_stall *main, const struct gt_thread *thread)
{
	const struct gt_process *process = main->process;
	if (!main->is_idle || main->role != GT_PROCESS_ROLE_MAIN ||
	    thread->role != GT_ROLE_APPLICATION ||
	    (process->python && !gt_thread_runs_user_code(thread)))
		return false;
	bool only_sleeps = main->cause == main->dependencies->root &&
			   main->thread->wait != GT_WAIT_SERVER &&
			   gt_vertex_motion(main->cause) != GT_BY_DESIGN;
	return gt_thread_is_computing(process, thread) ||
	       (only_sleeps && process->python && !thread->daemon);
}

static bool is_needed_by(const struct gt_stall *stall, const struct gt_vertex *vertex)
{
	unsigned position;
	return g_ptr_array_find(stall->dependencies->vertices, vertex, &position) &&
	       position < stall->dependencies->needed;
}

/* A strategy makes some calls on threads of its own, where none of the user's lines shows. */
static void find_user(struct gt_stall *stall, const struct gt_stall *main)
{
	if (stall && main && stall->thread->python->len &&
	    !gt_thread_runs_user_code(stall->thread) && gt_thread_runs_user_code(main->thread) &&
	    !main->thread->entry && is_needed_by(main, stall->dependencies->root))
		stall->user = main->thread;
}

static void add_threads(struct search *search, const struct gt_process *process)
{
	enum gt_process_role role = gt_process_role(search->roles, process);
	const struct gt_thread *main_thread = gt_process_thread(process, process->pid);
	const struct gt_stall *main = NULL;
	if (main_thread && !main_thread->finished_call)
		main = add_thread(search, process, main_thread,
				  main_thread->entry ? GT_PROCESS_ROLE_MAIN : role);
	gt_each(struct gt_thread, thread, process->threads) {
		bool is_delegate = main && gt_thread_has_delegated(main_thread) &&
				   main_thread->owner == thread->tid;
		if (thread == main_thread || thread->finished_call || is_delegate)
			continue;
		if (thread->entry || (main && works_for(main, thread)))
			find_user(add_thread(search, process, thread, GT_PROCESS_ROLE_MAIN), main);
		else if (may_be_deadlocked(process, thread))
			add_thread(search, process, thread, GT_PROCESS_ROLE_HELPER);
	}
}

/* The first stall gives the headline, so the one nearest to the job's own work leads. */
static int rank(const struct gt_stall *stall)
{
	const struct gt_thread *thread = stall->thread;
	if (!thread)
		return 7;
	if (!gt_process_is_running(stall->process))
		return 8;
	if (!thread->entry && !gt_thread_has_delegated(thread))
		return stall->role == GT_PROCESS_ROLE_HELPER && thread->tid != stall->process->pid
			       ? 6
			       : 4;
	if (stall->process->task && gt_stall_awaits_signal(stall))
		return 3;
	return thread->role == GT_ROLE_APPLICATION ? thread->tid != stall->process->pid : 2;
}

static int compare_stalls(const void *a, const void *b)
{
	return rank(*(struct gt_stall *const *)a) - rank(*(struct gt_stall *const *)b);
}

static bool is_a_dependency(const GPtrArray *stalls, const struct gt_vertex *vertex)
{
	gt_each(struct gt_stall, stall, stalls)
		if (gt_dependencies_has(stall->dependencies, vertex))
			return true;
	return false;
}

GPtrArray *gt_stalls_find(struct gt_graph *graph, const struct gt_process_roles *roles,
			  int64_t patience_ns, unsigned *left_out)
{
	GPtrArray *stalls = g_ptr_array_new_with_free_func(stall_free);
	struct search search = { .roles = roles, .stalls = stalls };
	gt_judge_init(&search.judge, graph, patience_ns);
	gt_each(struct gt_process, process, graph->snapshot->processes)
		if (!gt_process_is_backtrace(process) && !process->outside_job)
			add_threads(&search, process);
	// A server runs steps for callers that may not be in the snapshot.
	gt_each(struct gt_process, process, graph->snapshot->processes) {
		g_autoptr(GPtrArray) served = g_ptr_array_new();
		if (process->task && !process->cluster && !process->outside_job &&
		    !process->lost_threads)
			gt_graph_link_unclaimed_steps(graph, served, process);
		gt_each(struct gt_vertex, step, served)
			if (!step->step->moved && !is_a_dependency(stalls, step))
				add_stall(&search, step, GT_PROCESS_ROLE_MAIN);
	}
	g_ptr_array_sort(stalls, compare_stalls);
	*left_out = search.left_out;
	gt_judge_clear(&search.judge);
	return stalls;
}
