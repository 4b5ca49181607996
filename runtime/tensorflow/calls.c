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
	struct gt_tfprobe_status status;
	gt_tfprobe_status_read(word, &status);
	gt_rt_call_end(call, &status.error);
}

/*
 * Map the request to its call. It is argument 2, after `this` and the options, or argument 3 if a
 * hidden result pointer comes first, so both are added.
 */
static void register_request(const struct gt_tfprobe_invocation *invocation,
			     const struct gt_rt_call *call)
{
	for (int i = 2; call && i <= 3; i++)
		gt_tfprobe_table_add(GT_TFPROBE_KEY_REQUEST, invocation->words[i], (uintptr_t)call);
}

static void unregister_request(const struct gt_tfprobe_invocation *invocation)
{
	for (int i = 2; i <= 3; i++)
		gt_tfprobe_table_remove(GT_TFPROBE_KEY_REQUEST, invocation->words[i]);
}

static void make_call(struct gt_tfprobe_invocation *invocation)
{
	const struct gt_tfprobe_hook *hook = invocation->binding->hook;
	const char *outer_entry = gt_tfprobe_self.entry;
	unsigned hidden_before = gt_tfprobe_thread_enter_call();
	struct gt_rt_call *call = gt_rt_call_begin(hook->entry);
	gt_tfprobe_self.entry = hook->entry;
	if (hook->forwarding == GT_FORWARD_RUN_STEP)
		register_request(invocation, call);
	uint64_t status = gt_tfprobe_invoke(invocation);
	if (hook->forwarding == GT_FORWARD_RUN_STEP)
		unregister_request(invocation);
	gt_tfprobe_self.entry = outer_entry;
	gt_tfprobe_thread_leave_call(hidden_before);
	if (gt_tfprobe_status_is_ok(status))
		gt_rt_call_end(call, NULL);
	else
		end_failed_call(call, status);
}

static __attribute__((noinline)) void report_no_kernel(uint64_t word)
{
	struct gt_tfprobe_status status;
	gt_tfprobe_status_read(word, &status);
	status.error.kind = GT_RT_ERROR_NO_KERNEL;
	gt_rt_report_error(&status.error);
}

void gt_tfprobe_intercept(struct gt_tfprobe_invocation *invocation)
{
	uint64_t status;
	gt_tfprobe_announce();
	switch (invocation->binding->hook->forwarding) {
	case GT_FORWARD_NEW_KERNEL:
		status = gt_tfprobe_invoke(invocation);
		if (!gt_tfprobe_status_is_ok(status))
			report_no_kernel(status);
		break;
	case GT_FORWARD_SERVER_START:
		if (gt_tfprobe_status_is_ok(gt_tfprobe_invoke(invocation)))
			gt_tfprobe_describe_server(gt_tfprobe_invocation_this(invocation));
		break;
	case GT_FORWARD_SERVER_JOIN:
		gt_rt_thread_wait(GT_RT_WAIT_SERVER);
		gt_tfprobe_invoke(invocation);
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
uint64_t (*gt_tfprobe_real_count_feeds)(uint64_t request);
void (*gt_tfprobe_real_local_step_id)(uint64_t request, uint64_t id);
void (*gt_tfprobe_real_remote_step_id)(uint64_t request, uint64_t id);

uint64_t gt_tfprobe_on_count_feeds(uint64_t request)
{
	current_request = request;
	return gt_tfprobe_real_count_feeds(request);
}

static void note_step_id(uint64_t id)
{
	gt_rt_call_await((void *)gt_tfprobe_table_find(GT_TFPROBE_KEY_REQUEST, current_request),
			 id);
	current_request = 0;
}

void gt_tfprobe_on_local_step_id(uint64_t request, uint64_t id)
{
	note_step_id(id);
	gt_tfprobe_real_local_step_id(request, id);
}

void gt_tfprobe_on_remote_step_id(uint64_t request, uint64_t id)
{
	note_step_id(id);
	gt_tfprobe_real_remote_step_id(request, id);
}
