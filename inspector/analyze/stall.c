#include "inspector/analyze/stall.h"

#include "inspector/analyze/cluster.h"
#include "inspector/analyze/edges.h"
#include "inspector/analyze/limits.h"
#include "inspector/analyze/sketch.h"

enum {
	VAST_TRAIL = 512 /**< Vertices. */
};

/* A thread that might end some wait that nothing links it to; NULL for any whose stack is unread.
 */
struct bystander {
	const struct gt_process *process;
	const struct gt_thread *thread;
};

struct search {
	struct gt_graph *graph;
	GPtrArray *stalls, *bystanders;
	const struct gt_stall *vast; /**< The last with a vast trail and a known cause. */
	size_t trail_vertices, path_vertices;
	unsigned left_out;
};

static void stall_free(void *data)
{
	struct gt_stall *stall = data;
	gt_trail_free(stall->trail);
	g_clear_pointer(&stall->cycle, g_ptr_array_unref);
	g_free(stall);
}

/* The farthest thing that moves is what the others wait for. Among doubts, haste counts first. */
static void find_motion(struct gt_stall *stall)
{
	gt_each(struct gt_vertex, vertex, stall->trail->vertices) {
		enum gt_motion motion = gt_vertex_motion(vertex, stall->age_ns);
		bool outranks =
			stall->motion == GT_STILL || motion < stall->motion || motion == GT_MOVING;
		if (motion != GT_STILL && outranks) {
			stall->motion = motion;
			stall->cause = vertex;
		}
	}
}

static enum gt_motion bystander_motion(const struct gt_stall *stall,
				       const struct gt_process *process,
				       const struct gt_thread *thread)
{
	const struct gt_resource *resource = stall->cause->resource;
	enum gt_motion at_work = stall->age_ns < GT_PATIENCE_NS ? GT_BYSTANDER : GT_STILL;
	if (thread->entry && !thread->finished_call) {
		bool is_in_long_step =
			gt_thread_computes(process, thread) || gt_process_pool_computes(process);
		return is_in_long_step && thread != stall->thread && resource ? at_work : GT_STILL;
	}
	// Its graphs are known, since it has been running them, and none touches the resource.
	if (thread->finished_call && resource &&
	    !(stall->cause->kind == GT_VERTEX_SPACE ? resource->taker : resource->giver))
		return GT_STILL;
	// A poller may be caught in the instant that it is awake.
	if (gt_thread_computes(process, thread) && thread->cpu_ns != 0)
		return at_work;
	enum gt_motion motion = gt_thread_motion(process, thread, stall->age_ns);
	return motion == GT_SLEEPING || motion == GT_OUTSIDE ? motion : GT_STILL;
}

/* Whether bystander_motion() could be anything but still, for any stall. */
static bool is_restless(const struct gt_process *process, const struct gt_thread *thread)
{
	if (thread->role == GT_ROLE_POOL || thread->role == GT_ROLE_HELPER)
		return false;
	if (gt_thread_computes(process, thread))
		return true;
	if (thread->entry && !thread->finished_call)
		return gt_process_pool_computes(process);
	enum gt_motion motion = gt_thread_motion(process, thread, 0);
	return motion == GT_SLEEPING || motion == GT_OUTSIDE;
}

static GPtrArray *find_bystanders(const struct gt_snapshot *snapshot)
{
	GPtrArray *bystanders = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_process, process, snapshot->processes)
		for (unsigned i = 0; i <= process->threads->len; i++) {
			struct bystander bystander = { process, gt_at(process->threads, i) };
			if (bystander.thread ? is_restless(process, bystander.thread)
					     : gt_process_lacks_stacks(process))
				g_ptr_array_add(bystanders,
						g_memdup2(&bystander, sizeof bystander));
		}
	return bystanders;
}

/* Nothing links a queue to the thread that is about to feed it. */
static void ask_bystanders(struct gt_stall *stall, const GPtrArray *bystanders)
{
	const struct gt_vertex *cause = stall->cause;
	enum gt_motion unseen = stall->age_ns < GT_PARKED_FROM_NS ? GT_UNSEEN : GT_STILL;
	gt_each(struct bystander, other, bystanders) {
		if (!cause->resource && other->process != cause->process)
			continue;
		enum gt_motion motion =
			other->thread ? bystander_motion(stall, other->process, other->thread)
				      : unseen;
		if (motion == GT_STILL || !gt_cluster_shared(other->process, cause->process))
			continue;
		struct gt_vertex thread = { .kind = GT_VERTEX_THREAD,
					    .process = other->process,
					    .thread = other->thread };
		stall->motion = motion;
		stall->rule = NULL;
		stall->doubt = other->thread ? gt_graph_vertex(stall->trail->graph, thread) : cause;
		return;
	}
}

static void judge(struct gt_stall *stall, const GPtrArray *bystanders)
{
	gt_each(struct gt_vertex, vertex, stall->trail->vertices)
		stall->needs_runtime |=
			vertex->kind == GT_VERTEX_CALL || vertex->kind == GT_VERTEX_STEP;
	find_motion(stall);
	stall->doubt = stall->cause;
	if (stall->motion == GT_MOVING || stall->motion == GT_TOO_EARLY)
		return;

	unsigned traits = (stall->needs_runtime ? 0 : GT_RULE_ANY_THREAD) |
			  (stall->motion == GT_STILL ? 0 : GT_RULE_CONCLUSIVE);
	stall->rule = gt_rules_match(stall->trail, traits, &stall->cause);
	if (stall->rule) {
		stall->motion = GT_STILL;
		if (stall->rule->traits & GT_RULE_OPEN_TO_ALL)
			ask_bystanders(stall, bystanders);
	} else if (stall->motion == GT_STILL) {
		const GPtrArray *vertices = stall->trail->vertices;
		stall->cause = stall->doubt = vertices->pdata[vertices->len - 1];
		stall->motion = GT_UNEXPLAINED;
	}
	if (stall->rule && stall->rule->traits & GT_RULE_CYCLE)
		stall->cycle = gt_trail_cycle(stall->trail, stall->cause);
}

/*
 * In a cycle through a thousand workers, each one's trail would hold all the others. But a wait
 * that lies on a judged trail, and leads to its cause, has that cause too.
 */
static bool inherit(struct gt_stall *stall, const struct gt_stall *judged, struct gt_vertex *root)
{
	if (!judged || root->kind != GT_VERTEX_CALL || !gt_trail_has(judged->trail, root))
		return false;
	g_autoptr(gt_trail) trail = gt_trail_until(judged->trail->graph, root, judged->cause);
	if (!gt_trail_has(trail, judged->cause))
		return false;
	stall->trail = g_steal_pointer(&trail);
	stall->needs_runtime = true;
	stall->rule = judged->rule;
	stall->cause = stall->doubt = judged->cause;
	stall->cycle = judged->cycle ? g_ptr_array_ref(judged->cycle) : NULL;
	return true;
}

static struct gt_stall *follow(struct search *search, struct gt_vertex *root)
{
	struct gt_stall *stall = g_new0(struct gt_stall, 1);
	stall->process = root->process;
	stall->thread = root->thread;
	stall->age_ns = MAX(root->process->watched_ns, 0);
	if (root->thread)
		stall->age_ns =
			MAX(stall->age_ns, MAX(root->thread->blocked_ns, root->thread->call_ns));
	if (inherit(stall, search->vast, root))
		return stall;
	stall->trail = gt_trail_new(search->graph, root);
	if (!stall->trail) {
		stall_free(stall);
		return NULL;
	}
	judge(stall, search->bystanders);
	if (stall->rule && stall->trail->vertices->len >= VAST_TRAIL)
		search->vast = stall;
	return stall;
}

static void add_stall(struct search *search, struct gt_vertex *root)
{
	bool has_room = !search->left_out && search->trail_vertices < GT_MAX_TRAIL_VERTICES &&
			search->path_vertices < GT_MAX_PATH_VERTICES;
	struct gt_stall *stall = has_room ? follow(search, root) : NULL;
	if (!stall) {
		search->left_out++;
		return;
	}
	g_ptr_array_add(search->stalls, stall);
	g_autoptr(GPtrArray) path = gt_trail_path(stall->trail, stall->cause);
	search->path_vertices += path->len + (stall->cycle ? stall->cycle->len : 0);
	search->trail_vertices += stall->trail->vertices->len;
}

static bool is_worth_following(const struct gt_process *process, const struct gt_thread *thread)
{
	if (thread->entry || thread->finished_call)
		return false;
	if (thread->wait == GT_WAIT_MUTEX || thread->wait == GT_WAIT_GIL)
		return thread->role == GT_ROLE_APPLICATION || !process->runtime;
	return thread->tid == process->pid ||
	       (thread->wait == GT_WAIT_PYTHON_LOCK && !thread->daemon);
}

static int rank(const struct gt_stall *stall)
{
	const struct gt_thread *thread = stall->thread;
	if (!thread)
		return 4;
	if (!gt_process_runs(stall->process))
		return 5;
	if (!thread->entry)
		return 3;
	return thread->role == GT_ROLE_APPLICATION ? thread->tid != stall->process->pid : 2;
}

static int compare_stalls(const void *a, const void *b)
{
	return rank(*(struct gt_stall *const *)a) - rank(*(struct gt_stall *const *)b);
}

static bool is_on_a_trail(const GPtrArray *stalls, const struct gt_vertex *vertex)
{
	gt_each(struct gt_stall, stall, stalls)
		if (gt_trail_has(stall->trail, vertex))
			return true;
	return false;
}

GPtrArray *gt_stalls_find(struct gt_graph *graph, unsigned *left_out)
{
	GPtrArray *stalls = g_ptr_array_new_with_free_func(stall_free);
	g_autoptr(GPtrArray) bystanders = find_bystanders(graph->snapshot);
	struct search search = { graph, stalls, .bystanders = bystanders };
	gt_each(struct gt_process, process, graph->snapshot->processes)
		gt_each(struct gt_thread, thread, process->threads) {
			struct gt_vertex root = { .kind = thread->entry ? GT_VERTEX_CALL
									: GT_VERTEX_THREAD,
						  .process = process,
						  .thread = thread };
			bool is_in_call = thread->entry && !thread->finished_call;
			if ((is_in_call || is_worth_following(process, thread)) &&
			    !gt_is_sketch(process))
				add_stall(&search, gt_graph_vertex(graph, root));
		}
	// A server runs steps for callers that may not be in the snapshot.
	gt_each(struct gt_process, process, graph->snapshot->processes) {
		g_autoptr(GPtrArray) served = g_ptr_array_new();
		if (process->task && (!process->forked || gt_process_pool_size(process, 0)))
			gt_link_unclaimed_steps(graph, served, process);
		gt_each(struct gt_vertex, step, served)
			if (!step->step->moved && !is_on_a_trail(stalls, step))
				add_stall(&search, step);
	}
	g_ptr_array_sort(stalls, compare_stalls);
	*left_out = search.left_out;
	return stalls;
}

uint64_t gt_stall_step(const struct gt_stall *stall)
{
	if (stall->thread && (stall->thread->step || !stall->thread->entry))
		return stall->thread->step;
	gt_each(struct gt_vertex, vertex, stall->trail->vertices)
		if (vertex->step)
			return vertex->step->id;
	return 0;
}

const struct gt_step *gt_stall_timed_step(const struct gt_stall *stall)
{
	gt_each(struct gt_vertex, vertex, stall->trail->vertices)
		if (vertex->step && stall->needs_runtime)
			return vertex->step->usual_ns > 0 ? vertex->step : NULL;
	return NULL;
}
