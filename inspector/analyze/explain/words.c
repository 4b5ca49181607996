#include "inspector/analyze/explain/words.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"

enum {
	MOST_RANGES = 4
};

char *gt_words_task(const char *task, const struct gt_task_id *id)
{
	return id->job ? g_strdup_printf("%s %" PRId64, id->job, id->index) : g_strdup(task);
}

static int compare_numbers(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

char *gt_words_tasks(const char *job, GArray *indices, const char *last_separator)
{
	GString *text = g_string_new(job);
	const char *plural = g_str_has_suffix(job, "ss")  ? "es "
			     : g_str_has_suffix(job, "s") ? " "
							  : "s ";
	g_string_append(text, indices->len == 1 ? " " : plural);
	g_array_sort(indices, compare_numbers);
	bool spells_pair = indices->len == 2 && !g_str_equal(last_separator, ", ");
	unsigned at = 0;
	for (unsigned ranges = 0; ranges < MOST_RANGES && at < indices->len; ranges++, at++) {
		int64_t first = gt_number_at(indices, at);
		while (!spells_pair &&
		       gt_number_at(indices, at + 1) == gt_number_at(indices, at) + 1)
			at++;
		const char *separator = at + 1 >= indices->len ? last_separator : ", ";
		g_string_append_printf(text, "%s%" PRId64, ranges ? separator : "", first);
		if (gt_number_at(indices, at) != first)
			g_string_append_printf(text, "-%" PRId64, gt_number_at(indices, at));
	}
	if (at < indices->len)
		g_string_append_printf(text, " and %u more", indices->len - at);
	return g_string_free(text, FALSE);
}

char *gt_words_step(uint64_t id)
{
	return g_strdup_printf(id >> 32 ? "step 0x%" PRIx64 : "step %" PRIu64, id);
}

static char *name_pid(const struct gt_process *process)
{
	if (process->pid == GT_NO_PID)
		return g_strconcat("the process in ", process->host, NULL);
	return g_strdup_printf("pid %" PRId64 "%s%s", process->pid,
			       process->among_hosts ? " on " : "",
			       process->among_hosts ? process->host : "");
}

char *gt_words_process(const struct gt_process *process)
{
	if (process->loader_worker != GT_ABSENT)
		return g_strdup_printf("loader worker %" PRId64, process->loader_worker);
	return process->task ? gt_words_task(process->task, &process->task_id) : name_pid(process);
}

char *gt_words_process_and_pid(const struct gt_process *process)
{
	g_autofree char *name = gt_words_process(process), *pid = name_pid(process);
	return g_str_equal(name, pid) ? g_steal_pointer(&name)
				      : g_strdup_printf("%s (%s)", name, pid);
}

char *gt_words_node(const struct gt_node *node)
{
	return g_str_equal(node->name, node->op)
		       ? g_strdup(node->op)
		       : g_strdup_printf("node %s (%s)", node->name, node->op);
}

char *gt_words_pipeline(const struct gt_process *waiter, const struct gt_process *owner)
{
	g_autofree char *name = gt_words_process(owner);
	return waiter == owner ? g_strdup("its input pipeline")
			       : g_strconcat("the input pipeline of ", name, NULL);
}

char *gt_words_collective(const struct gt_node *node)
{
	if (node->group == GT_ABSENT)
		return g_strdup("an unknown group");
	if (node->group == GT_WHOLE_CLUSTER)
		return g_strdup("the whole cluster's group");
	if (node->instance == GT_ABSENT)
		return g_strdup_printf("group %" PRId64, node->group);
	return g_strdup_printf("group %" PRId64 ", instance %" PRId64, node->group, node->instance);
}

char *gt_words_peer(const struct gt_vertex *peer)
{
	if (peer->kind != GT_VERTEX_UNREAD)
		return gt_words_process(peer->process);
	if (!peer->member)
		return g_strdup_printf("pid %" PRId64, peer->pid);
	return peer->member->task ? gt_words_task(peer->member->task, &peer->member->task_id)
				  : g_strdup(peer->member->address);
}

char *gt_words_thread(const struct gt_process *process, const struct gt_thread *thread)
{
	if (thread->tid == process->pid)
		return g_strdup("the main thread");
	if (thread->python_name)
		return g_strdup_printf("thread %s", thread->python_name);
	return g_strdup_printf("thread %" PRId64, thread->tid);
}

bool gt_thread_is_in_python(const struct gt_process *process, const struct gt_thread *thread)
{
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	for (unsigned i = 0; stack && i < stack->frames->len; i++) {
		const struct gt_frame *frame = stack->frames->pdata[i];
		if (frame->facts.kinds & GT_FRAME_INTERPRETER)
			break;
		if (frame->facts.kinds & GT_FRAME_KERNEL)
			return false;
	}
	return thread->python->len > 0;
}

const char *gt_thread_user_function(const struct gt_process *process,
				    const struct gt_thread *thread, bool outside_runtime)
{
	const struct gt_stack *stack = gt_at(process->stacks, thread->stack);
	if (!stack)
		return NULL;
	unsigned first = 0;
	for (unsigned i = 0; outside_runtime && thread->entry && i < stack->frames->len; i++)
		if (g_strcmp0(((struct gt_frame *)stack->frames->pdata[i])->function,
			      thread->entry) == 0)
			first = i + 1;
	unsigned skipped = GT_FRAME_SYSTEM | (outside_runtime ? GT_FRAME_INTERNAL : 0);
	for (const struct gt_frame *frame; (frame = gt_at(stack->frames, first++));)
		if (frame->function && !(frame->facts.kinds & skipped))
			return gt_frame_name(frame);
	return NULL;
}

static int64_t innermost_user_frame(const struct gt_process *process,
				    const struct gt_thread *thread)
{
	return gt_thread_is_in_python(process, thread) ? gt_thread_user_frame(thread) : GT_ABSENT;
}

const char *gt_words_call(const struct gt_process *process, const struct gt_thread *thread)
{
	const struct gt_python_frame *callee =
		gt_thread_is_in_python(process, thread) ? gt_thread_user_callee(thread) : NULL;
	if (thread->wait == GT_WAIT_SERVER)
		return thread->vocabulary && thread->vocabulary->server_call
			       ? thread->vocabulary->server_call
			       : "serve";
	if (callee)
		return callee->function;
	if (thread->entry && process->cluster)
		return gt_thread_entry_name(thread);
	if (thread->wait == GT_WAIT_SLEEP)
		return "sleep";
	if (thread->wait == GT_WAIT_PYTHON_LOCK)
		return thread->object == GT_OBJECT_EMPTY_QUEUE ? "get" : "acquire";
	return thread->wait == GT_WAIT_NONE || thread->wait == GT_WAIT_SPIN ? NULL
									    : thread->syscall;
}

char *gt_words_whereabouts(const struct gt_process *process, const struct gt_thread *thread)
{
	const struct gt_python_frame *user =
		gt_at(thread->python, innermost_user_frame(process, thread));
	const char *function =
		user ? user->function : gt_thread_user_function(process, thread, false);
	const char *call = gt_words_call(process, thread);
	GString *text = g_string_new(thread->wait == GT_WAIT_NONE ? "computes" : "is");
	if (call)
		g_string_append_printf(text, " in %s()%s", call, function ? ", called from" : "");
	else if (thread->stack == GT_ABSENT && !function)
		g_string_append(text, thread->wait == GT_WAIT_NONE ? "" : " waiting");
	else
		g_string_append(text, function ? " in" : " in unknown code");
	if (function)
		g_string_append_printf(text, " %s", function);
	g_autofree char *location = user ? gt_python_frame_location(user) : NULL;
	if (user)
		g_string_append_printf(text, ", %s", location);
	return g_string_free(text, FALSE);
}

char *gt_words_thread_at(const struct gt_process *process, const struct gt_thread *thread)
{
	g_autofree char *name = gt_words_thread(process, thread),
			*owner = gt_words_process(process);
	g_autofree char *where = gt_words_whereabouts(process, thread);
	return g_strdup_printf("%s of %s %s", name, owner, where);
}

char *gt_words_resource_name(const struct gt_resource *resource)
{
	g_autofree char *kind =
		g_strdelimit(g_strdup(gt_resource_kind_name(resource->kind)), "_", ' ');
	bool is_number = !resource->name[strspn(resource->name, "0123456789")];
	return g_strdup_printf("%s %s%s", kind, is_number ? "#" : "", resource->name);
}

char *gt_words_resource(const struct gt_vertex *resource)
{
	const struct gt_resource *of = resource->resource;
	int64_t needs = resource->node->needs;
	g_autofree char *name = gt_words_resource_name(of);
	GString *text = g_string_append_c(g_string_new(name), ' ');
	if (of->kind == GT_RESOURCE_MUTEX)
		g_string_append(text, "is taken");
	else if (resource->kind == GT_VERTEX_SPACE && of->holds != GT_ABSENT)
		g_string_append_printf(text, "is full at %" PRId64, of->holds);
	else if (resource->kind == GT_VERTEX_SPACE)
		g_string_append(text, "is full");
	else if (of->holds == GT_ABSENT)
		g_string_append(text, "has not got what is asked for");
	else if (of->kind == GT_RESOURCE_ACCUMULATOR)
		g_string_append_printf(text, "holds %" PRId64 " of %" PRId64, of->holds, needs);
	else if (of->holds > 0)
		g_string_append_printf(text, "holds %" PRId64 ", too few to take from", of->holds);
	else if (needs > 1)
		g_string_append_printf(text, "is empty; %" PRId64 " more are needed", needs);
	else
		g_string_append(text, "is empty");
	return g_string_free(text, FALSE);
}

char *gt_words_overrun(const struct gt_step *step)
{
	if (!step || step->usual_ns <= 0 || step->age_ns < 0)
		return NULL;
	g_autofree char *age = gt_text_duration(step->age_ns);
	g_autofree char *usual = gt_text_duration(step->usual_ns);
	if (step->age_ns / 2 < step->usual_ns)
		return g_strdup_printf("has run for %s, and usually takes %s", age, usual);
	return g_strdup_printf("has run for %s, %" PRId64 " times its usual %s", age,
			       step->age_ns / step->usual_ns, usual);
}
