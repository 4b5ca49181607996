#include "runtime/tensorflow/calls.h"

#include "runtime/slots.h"
#include "runtime/tensorflow/servers.h"
#include "runtime/tensorflow/status.h"
#include "runtime/tensorflow/table.h"
#include "runtime/tensorflow/thread.h"

static GT_THREAD_LOCAL uint64_t current_request;

/* Not inlined, to keep its large frame off the stack while the call lasts. */
static __attribute__((noinline)) void end_failed_call(struct gt_rt_call *call, uint64_t word)
{
	struct gt_status status;
	gt_status_read(word, &status);
	gt_rt_call_end(call, &status.error);
}

/* The request follows `this` and the options, and perhaps the place for the result. */
static void list_request(const struct gt_invocation *invocation, const struct gt_rt_call *call)
{
	for (int i = 2; call && i <= 3; i++)
		gt_table_add(GT_OBJECT_REQUEST, invocation->words[i], (uintptr_t)call);
}

static void unlist_request(const struct gt_invocation *invocation)
{
	for (int i = 2; i <= 3; i++)
		gt_table_remove(GT_OBJECT_REQUEST, invocation->words[i]);
}

static void make_call(struct gt_invocation *invocation)
{
	const struct gt_hook *hook = invocation->binding->hook;
	const char *outer_entry = gt_tfprobe_self.entry;
	unsigned hidden_before = gt_kernels_enter_call();
	struct gt_rt_call *call = gt_rt_call_begin(hook->entry);
	gt_tfprobe_self.entry = hook->entry;
	if (hook->forwarding == GT_FORWARD_RUN_STEP)
		list_request(invocation, call);
	uint64_t status = gt_invoke(invocation);
	if (hook->forwarding == GT_FORWARD_RUN_STEP)
		unlist_request(invocation);
	gt_tfprobe_self.entry = outer_entry;
	gt_kernels_leave_call(hidden_before);
	if (gt_status_is_ok(status))
		gt_rt_call_end(call, NULL);
	else
		end_failed_call(call, status);
}

static __attribute__((noinline)) void report_no_kernel(uint64_t word)
{
	struct gt_status status;
	gt_status_read(word, &status);
	status.error.kind = GT_RT_ERROR_NO_KERNEL;
	gt_rt_report_error(&status.error);
}

void gt_around(struct gt_invocation *invocation)
{
	uint64_t status;
	gt_hooks_announce();
	switch (invocation->binding->hook->forwarding) {
	case GT_FORWARD_NEW_KERNEL:
		status = gt_invoke(invocation);
		if (!gt_status_is_ok(status))
			report_no_kernel(status);
		break;
	case GT_FORWARD_SERVER_START:
		if (gt_status_is_ok(gt_invoke(invocation)))
			gt_server_describe(gt_invocation_this(invocation));
		break;
	case GT_FORWARD_SERVER_JOIN:
		gt_rt_thread_wait(GT_RT_WAIT_SERVER);
		gt_invoke(invocation);
		gt_rt_thread_wait(GT_RT_WAIT_NONE);
		break;
	default:
		make_call(invocation);
	}
}

/*
 * The master runs a step on a thread of its own. That thread asks the caller's request how many
 * feeds it has, and then writes the step's id into a request for each partition.
 */
uint64_t (*gt_real_count_feeds)(uint64_t request);
void (*gt_real_local_step_id)(uint64_t request, uint64_t id);
void (*gt_real_remote_step_id)(uint64_t request, uint64_t id);

uint64_t gt_on_count_feeds(uint64_t request)
{
	current_request = request;
	return gt_real_count_feeds(request);
}

static void note_step_id(uint64_t id)
{
	gt_rt_call_await((void *)gt_table_find(GT_OBJECT_REQUEST, current_request), id);
	current_request = 0;
}

void gt_on_local_step_id(uint64_t request, uint64_t id)
{
	note_step_id(id);
	gt_real_local_step_id(request, id);
}

void gt_on_remote_step_id(uint64_t request, uint64_t id)
{
	note_step_id(id);
	gt_real_remote_step_id(request, id);
}
