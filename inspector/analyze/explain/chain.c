#include "inspector/analyze/explain/chain.h"

#include "common/base/text.h"
#include "inspector/analyze/explain/rank_words.h"
#include "inspector/analyze/explain/wait_words.h"
#include "inspector/analyze/explain/words.h"

enum {
	MOST_NAMED = 3
};

static void link_free(void *data)
{
	struct gt_link *link = data;
	g_free(link->name);
	g_free(link->text);
	g_free(link);
}

static G_GNUC_PRINTF(4, 5) void set(struct gt_link *link, const char *kind, const char *name,
				    const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	link->kind = kind;
	link->name = g_strdup(name);
	link->text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

static char *name_peers(const struct gt_vertex *vertex)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
	gt_each(struct gt_vertex, peer, vertex->next) {
		g_autofree char *name = gt_words_peer(peer);
		if (!g_hash_table_contains(named, name)) {
			g_hash_table_add(named, name);
			g_ptr_array_add(names, g_steal_pointer(&name));
		}
	}
	return gt_text_list(names, MOST_NAMED);
}

static void describe_pipeline(struct gt_link *link, const struct gt_thread *thread)
{
	const struct gt_stage *stage = thread->stages->pdata[thread->stages->len - 1];
	set(link, "iterator", stage->name, "waits for the pipeline's %s stage", stage->name);
}

static void describe_owned_wait(struct gt_link *link, const struct gt_vertex *wait)
{
	const struct gt_thread *thread = wait->thread;
	const struct gt_thread *holder = gt_process_thread(wait->process, thread->owner);
	const char *mutex = thread->wait_name ? thread->wait_name : "?";
	g_autofree char *owner = holder ? gt_words_thread(wait->process, holder)
					: g_strdup(thread->owner_gone ? "a thread that is gone"
								      : "an unknown thread");
	if (thread->wait == GT_WAIT_GIL)
		set(link, "gil", owner, "waits for the GIL, held by %s", owner);
	else if (thread->wait == GT_WAIT_MUTEX)
		set(link, "mutex", mutex, "waits for mutex %s, held by %s", mutex, owner);
	else
		set(link, "thread", owner, "waits for %s to end", owner);
}

static void describe_delegation(struct gt_link *link, const struct gt_vertex *wait)
{
	const struct gt_thread *delegate = gt_process_thread(wait->process, wait->thread->owner);
	g_autofree char *name =
		delegate ? gt_words_thread(wait->process, delegate) : g_strdup("another thread");
	g_autofree char *place =
		delegate && delegate->python->len ? gt_words_place(wait->process, delegate) : NULL;
	set(link, "thread", name, "has its call run by %s%s%s", name, place ? ", which is in " : "",
	    place ? place : "");
}

static void describe_pipe(struct gt_link *link, const struct gt_vertex *wait)
{
	const char *pipe = wait->thread->wait_name ? wait->thread->wait_name : "a pipe";
	g_autofree char *peers = name_peers(wait);
	const char *who = *peers ? peers : "no other process";
	g_autofree char *place = gt_words_place(wait->process, wait->thread);
	if (wait->thread->wait == GT_WAIT_PIPE_READ)
		set(link, "pipe", pipe, "reads %s, which %s could write to%s%s", pipe, who,
		    place ? ", in " : "", place ? place : "");
	else
		set(link, "pipe", pipe, "writes to the full %s, which %s could read%s%s", pipe, who,
		    place ? ", in " : "", place ? place : "");
}

/* Names who holds the lock, runs the task or is at the other end. NULL if that is not known. */
static char *describe_counterpart(const struct gt_vertex *wait)
{
	const struct gt_thread *thread = wait->thread;
	const struct gt_vertex *next = gt_at(wait->next, 0);
	bool is_lock = thread->object == GT_OBJECT_LOCK || thread->wait == GT_WAIT_FILE_LOCK;
	if (!next || (next->thread && next->kind != GT_VERTEX_UNREAD && !is_lock &&
		      thread->owner == GT_ABSENT))
		return NULL;
	g_autofree char *who = next->thread && next->kind != GT_VERTEX_UNREAD
				       ? gt_words_other_thread(wait->process, next)
				       : name_peers(wait);
	if (thread->object == GT_OBJECT_BATCH)
		return g_strconcat(" from ", who, NULL);
	if (is_lock)
		return g_strconcat(", held by ", who, NULL);
	return thread->object == GT_OBJECT_FUTURE ? g_strconcat(", which ", who, " runs", NULL)
						  : g_strconcat(" (", who, ")", NULL);
}

static void describe_followed_wait(struct gt_link *link, const struct gt_vertex *wait,
				   const struct gt_python_frame *frame)
{
	const struct gt_thread *thread = wait->thread;
	g_autofree char *what = gt_words_wait(wait->process, thread),
			*who = describe_counterpart(wait);
	g_autofree char *place = gt_words_place(wait->process, thread);
	const char *kind = gt_wait_kind_name(thread->wait), *name = thread->wait_name;
	if (thread->object == GT_OBJECT_BATCH) {
		kind = "loader";
		name = NULL;
	} else if (thread->wait == GT_WAIT_PIPE_READ || thread->wait == GT_WAIT_PIPE_WRITE)
		kind = "pipe";
	else if (frame && !name)
		kind = "python";
	if (!name)
		name = frame ? frame->function : thread->syscall;
	set(link, kind, name, "%s%s%s%s", what, who ? who : "", place ? ", in " : "",
	    place ? place : "");
}

static void describe_wait(struct gt_link *link, const struct gt_vertex *wait)
{
	const struct gt_thread *thread = wait->thread;
	const struct gt_python_frame *frame =
		gt_thread_is_in_python(wait->process, thread)
			? gt_at(thread->python, gt_thread_user_frame(thread))
			: NULL;
	const char *kind = gt_wait_kind_name(thread->wait);
	g_autofree char *where = gt_words_whereabouts(wait->process, thread);
	g_autofree char *peers = name_peers(wait);

	if (thread->wait == GT_WAIT_NONE)
		set(link, NULL, NULL, "%s", link->node && !frame ? "is computing" : where);
	else if (thread->wait == GT_WAIT_GIL || thread->wait == GT_WAIT_MUTEX ||
		 thread->wait == GT_WAIT_JOIN)
		describe_owned_wait(link, wait);
	else if (gt_thread_has_delegated(thread))
		describe_delegation(link, wait);
	else if (thread->wait == GT_WAIT_CHILD && *peers)
		set(link, kind, peers, "waits for its child, %s, to end", peers);
	else if ((thread->wait == GT_WAIT_PIPE_READ || thread->wait == GT_WAIT_PIPE_WRITE) &&
		 thread->object == GT_OBJECT_NONE)
		describe_pipe(link, wait);
	else if (thread->wait == GT_WAIT_CONDITION && thread->stages->len &&
		 (!frame || (thread->object == GT_OBJECT_NONE && wait->next->len)))
		describe_pipeline(link, thread);
	else if (thread->object != GT_OBJECT_NONE || thread->wait_name)
		describe_followed_wait(link, wait, frame);
	else
		set(link, frame ? "python" : kind, frame ? frame->function : thread->syscall, "%s",
		    where);
}

static void describe_resource(struct gt_link *link, struct gt_vertex resource)
{
	resource.node = link->node;
	g_autofree char *level = gt_words_resource(&resource);
	set(link, gt_resource_kind_name(resource.resource->kind), resource.resource->name, "%s",
	    level);
	link->holds = resource.resource->holds;
	link->capacity = resource.resource->capacity;
	link->needs = link->node->needs;
}

static void describe_exchange(struct gt_link *link, const struct gt_vertex *vertex)
{
	const struct gt_node *node = vertex->node;
	bool is_collective = node->action == GT_ACTION_COLLECTIVE;
	g_autofree char *missing = gt_words_missing(vertex);
	set(link, is_collective ? "collective" : "peer", is_collective ? node->name : node->peer,
	    "%s", missing);
	link->exchange = vertex;
	link->needs = node->group_size;
}

static void describe_collective(struct gt_link *link, const struct gt_vertex *vertex)
{
	const struct gt_node *node = vertex->node;
	g_autofree char *name = gt_words_collective(node);
	g_autofree char *peers = name_peers(vertex);
	set(link, "collective", name, "%s%s%s", name,
	    !*peers					 ? " has not completed"
	    : vertex->uncertain && vertex->next->len > 1 ? " lacks some of "
							 : " lacks ",
	    peers);
	link->needs = node->group_size;
}

static void describe_node(struct gt_link *link, const struct gt_vertex *vertex)
{
	const struct gt_node *node = vertex->node;
	const struct gt_vertex *next = gt_at(vertex->next, 0);
	if (gt_vertex_is_exchange(vertex)) {
		describe_exchange(link, vertex);
	} else if (next && next->resource) {
		describe_resource(link, *next);
	} else if (node->action == GT_ACTION_RECEIVE && node->peer) {
		g_autofree char *task = gt_words_task(node->peer, &node->peer_id);
		set(link, "peer", node->peer, "waits for %s",
		    node->peer_id.is_local ? "another device" : task);
	} else if (node->action == GT_ACTION_COLLECTIVE) {
		describe_collective(link, vertex);
	} else if (next && next->kind == GT_VERTEX_THREAD) {
		link->thread = next->thread;
		describe_wait(link, next);
	} else if (next && next->kind == GT_VERTEX_CALL) {
		const struct gt_python_frame *frame =
			gt_at(next->thread->python, gt_thread_user_frame(next->thread));
		const char *caller = frame ? frame->function : "it";
		set(link, "step", caller, "%s runs a step of its own", caller);
	} else if (next) {
		bool iterates = node->action == GT_ACTION_ITERATE;
		set(link, iterates ? "iterator" : "function", gt_node_attribute(node, "f"),
		    "waits for %s", iterates ? "the pipeline" : "its function");
	} else {
		set(link, "callback", NULL, "has started and not called back");
	}
}

/* A sample catches a running loop at a random node, so the link shows the loop's test instead. */
static void describe_loop(struct gt_link *link, const struct gt_vertex *vertex)
{
	gt_each(struct gt_node, node, vertex->step->nodes)
		if (node->action == GT_ACTION_LOOP_TEST &&
		    g_strcmp0(node->loop, vertex->node->loop) == 0)
			link->node = node;
	set(link, "loop", vertex->node->loop, "loop %s is running", vertex->node->loop);
}

static void describe_pool(struct gt_link *link, const struct gt_vertex *pool)
{
	const char *name = pool->step->pool ? pool->step->pool : "?";
	link->capacity = gt_process_pool_size(pool->process, pool->step->pool_id);
	set(link, "thread_pool", name, "waits for pool %s, which has no %sthread", name,
	    link->capacity ? "free " : "");
}

static bool is_peer(const struct gt_vertex *vertex)
{
	return vertex && (vertex->kind == GT_VERTEX_PROCESS || vertex->kind == GT_VERTEX_UNREAD);
}

static void describe_peers(struct gt_link *link, const struct gt_vertex *call)
{
	const struct gt_vertex *first = call->next->pdata[0];
	g_autofree char *peers = name_peers(call);
	set(link, "peer", first->member ? first->member->task : first->process->task,
	    "waits for %s", peers);
}

static bool makes_a_link(const struct gt_vertex *vertex, const struct gt_vertex *previous)
{
	// A node's link tells what its own thread does.
	if (vertex->kind == GT_VERTEX_THREAD)
		return !previous || previous->kind != GT_VERTEX_NODE ||
		       gt_vertex_is_exchange(previous);
	if (vertex->kind == GT_VERTEX_CALL)
		return is_peer(gt_at(vertex->next, 0));
	return vertex->kind == GT_VERTEX_NODE || vertex->kind == GT_VERTEX_POOL;
}

static struct gt_link *link_new(const struct gt_vertex *vertex, bool is_loop)
{
	struct gt_link *link = g_new(struct gt_link, 1);
	*link = (struct gt_link){ vertex->process,	vertex->step,	    vertex->node,
				  vertex->thread,	.holds = GT_ABSENT, .needs = GT_ABSENT,
				  .capacity = GT_ABSENT };
	if (is_loop)
		describe_loop(link, vertex);
	else if (vertex->kind == GT_VERTEX_NODE)
		describe_node(link, vertex);
	else if (vertex->kind == GT_VERTEX_POOL)
		describe_pool(link, vertex);
	else if (vertex->kind == GT_VERTEX_CALL)
		describe_peers(link, vertex);
	else
		describe_wait(link, vertex);
	return link;
}

char *gt_link_owner(const struct gt_link *link)
{
	return link->exchange ? gt_words_ranks(link->exchange->waiters, ", ")
			      : gt_words_process(link->process);
}

char *gt_link_subject(const struct gt_link *link)
{
	if (link->exchange)
		return gt_words_exchange(link->process, link->node);
	if (link->node)
		return g_strdup(link->node->action == GT_ACTION_RECEIVE ? link->node->op
									: link->node->name);
	return link->thread ? gt_words_thread(link->process, link->thread) : g_strdup("the step");
}

char *gt_chain_describe(const struct gt_vertex *vertex)
{
	struct gt_link *link = link_new(vertex, false);
	char *text = g_steal_pointer(&link->text);
	link_free(link);
	return text;
}

/* Extends @p path along the cycle until it meets itself, and returns the vertex where it does. */
static const struct gt_vertex *close_cycle(const struct gt_stall *stall, GPtrArray *path)
{
	g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_vertex, vertex, path)
		g_hash_table_add(passed, vertex);
	for (unsigned i = 1; i < stall->cycle->len; i++) {
		if (g_hash_table_contains(passed, stall->cycle->pdata[i]))
			return stall->cycle->pdata[i];
		g_ptr_array_add(path, stall->cycle->pdata[i]);
	}
	return stall->cause;
}

/* If the cause is a call or a step as a whole, its first node is still worth showing. */
static void extend_to_a_node(GPtrArray *path, const struct gt_vertex *last)
{
	while (last->kind == GT_VERTEX_CALL || last->kind == GT_VERTEX_STEP) {
		last = gt_at(last->next, 0);
		if (!last || gt_contains(path, last))
			return;
		g_ptr_array_add(path, (void *)last);
	}
}

GPtrArray *gt_stall_path(const struct gt_stall *stall, const struct gt_vertex **rejoins)
{
	GPtrArray *path = gt_dependencies_path(stall->dependencies, stall->cause);
	*rejoins = NULL;
	if (stall->cycle)
		*rejoins = close_cycle(stall, path);
	else
		extend_to_a_node(path, stall->cause);
	return path;
}

struct gt_chain *gt_chain_new(const struct gt_stall *stall)
{
	struct gt_chain *chain = g_new(struct gt_chain, 1);
	*chain = (struct gt_chain){ g_ptr_array_new_with_free_func(link_free), GT_ABSENT };
	const struct gt_vertex *rejoins, *previous = NULL;
	g_autoptr(GPtrArray) path = gt_stall_path(stall, &rejoins);
	gt_each(struct gt_vertex, vertex, path) {
		bool is_loop = stall->motion == GT_MOVING && vertex->kind == GT_VERTEX_NODE &&
			       vertex->node->loop;
		// The internal threads of a pool or a queue would only lengthen the chain.
		bool is_go_between = vertex->kind == GT_VERTEX_THREAD && previous && !rejoins &&
				     vertex != path->pdata[path->len - 1] &&
				     vertex->thread->python->len &&
				     gt_thread_is_housekeeping(vertex->thread);
		bool has_link = !is_go_between && makes_a_link(vertex, previous);
		if (vertex == rejoins) // a resource or thread belongs to the link before it
			chain->cycle_start = (int64_t)chain->links->len -
					     (!has_link && (vertex->resource ||
							    vertex->kind == GT_VERTEX_THREAD));
		if (has_link)
			g_ptr_array_add(chain->links, link_new(vertex, is_loop));
		if (is_loop)
			break;
		previous = vertex;
	}
	return chain;
}

void gt_chain_free(struct gt_chain *chain)
{
	if (!chain)
		return;
	g_ptr_array_unref(chain->links);
	g_free(chain);
}
