#include "tests/unit/executor/support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- These stand in for the library's functions, to record what the executor reports ---- */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t waits_changed = PTHREAD_COND_INITIALIZER;
static char reports[4096];
static unsigned wait_count;

#define RECORD(...)                                                                                \
	do {                                                                                       \
		pthread_mutex_lock(&lock);                                                         \
		size_t used = strlen(reports);                                                     \
		(void)snprintf(reports + used, sizeof reports - used, __VA_ARGS__);                \
		pthread_mutex_unlock(&lock);                                                       \
	} while (0)
#define UNUSED __attribute__((unused))

void gt_rt_node_begin(UNUSED struct gt_rt_step *step, uint32_t node)
{
	RECORD("begin %u, ", node);
}

void gt_rt_node_wait(UNUSED struct gt_rt_step *step, uint32_t node, uint32_t needs)
{
	RECORD("wait %u for %u, ", node, needs);
	pthread_mutex_lock(&lock);
	wait_count++;
	pthread_cond_broadcast(&waits_changed);
	pthread_mutex_unlock(&lock);
}

void gt_rt_node_output(UNUSED struct gt_rt_step *step, uint32_t node, uint32_t port)
{
	RECORD("output %u:%u, ", node, port);
}

void gt_rt_node_end(UNUSED struct gt_rt_step *step, uint32_t node)
{
	RECORD("end %u, ", node);
}

void gt_rt_node_fail(UNUSED struct gt_rt_step *step, uint32_t node)
{
	RECORD("fail %u, ", node);
}

void gt_rt_resource_level(UNUSED struct gt_rt_resource *resource, uint32_t holds)
{
	RECORD("level %u, ", holds);
}

void gt_rt_report_error(const struct gt_rt_error *error)
{
	RECORD("%s for %s, ", error->kind == GT_RT_ERROR_NO_KERNEL ? "no kernel" : "error",
	       error->node);
}

const char *take_reports(void)
{
	static char taken[sizeof reports];
	pthread_mutex_lock(&lock);
	memcpy(taken, reports, sizeof taken);
	reports[0] = '\0';
	pthread_mutex_unlock(&lock);
	return taken;
}

void await_waits(unsigned count)
{
	pthread_mutex_lock(&lock);
	while (wait_count < count)
		pthread_cond_wait(&waits_changed, &lock);
	pthread_mutex_unlock(&lock);
}

/* ---- Tasks and calls ---- */

static char directory[64], paths[2][80];
struct ex_task *client, *server;
const char *server_path = paths[1];

int make_tasks(UNUSED void **state)
{
	static const struct ex_member members[] = { { "client", paths[0] },
						    { "server", paths[1] } };
	stpcpy(directory, "/tmp/graphtop-executor-test.XXXXXX");
	assert_non_null(mkdtemp(directory));
	stpcpy(stpcpy(paths[0], directory), "/client");
	stpcpy(stpcpy(paths[1], directory), "/server");
	take_reports();
	wait_count = 0;
	struct ex_error error;
	client = ex_task_new(&(struct ex_task_def){ members, 2, 0, .thread_count = 2 }, &error);
	server = ex_task_new(&(struct ex_task_def){ members, 2, 1, .thread_count = 2 }, &error);
	return client && server ? 0 : -1;
}

int free_tasks(UNUSED void **state)
{
	ex_task_free(client);
	ex_task_free(server);
	return rmdir(directory);
}

void add_graph(struct ex_task *task, const struct ex_graph_def *def)
{
	struct ex_error error;
	if (!ex_task_add_graph(task, def, &error))
		fail_msg("%s", error.message);
}

void add_resource(struct ex_task *task, struct ex_resource_def def)
{
	struct ex_error error;
	if (!ex_task_add_resource(task, &def, &error))
		fail_msg("%s", error.message);
}

void start_listening(struct ex_task *task)
{
	struct ex_error error;
	if (!ex_task_listen(task, &error))
		fail_msg("%s", error.message);
}

static void *make_call(void *data)
{
	struct call *call = data;
	struct ex_run request = {
		.label = call->label,
		.arguments = &call->argument,
		.argument_count = 1,
		.results = &call->result,
		.result_count = call->result_count,
	};
	call->ok = ex_session_run(call->task ? call->task : client, &request, &call->error);
	return NULL;
}

void start_call(struct call *call, unsigned waits)
{
	pthread_mutex_lock(&lock);
	unsigned before = wait_count;
	pthread_mutex_unlock(&lock);
	assert_int_equal(pthread_create(&call->thread, NULL, make_call, call), 0);
	await_waits(before + waits);
}

bool join_call(struct call *call)
{
	assert_int_equal(pthread_join(call->thread, NULL), 0);
	return call->ok;
}

static struct call call_now(const char *label, struct ex_tensor argument, uint32_t result_count,
			    bool succeeds)
{
	struct call call = { .label = label, .argument = argument, .result_count = result_count };
	make_call(&call);
	if (call.ok != succeeds)
		fail_msg("%s: %s", label, call.ok ? "should have failed" : call.error.message);
	return call;
}

void run(const char *label, struct ex_tensor argument)
{
	call_now(label, argument, 0, true);
}

struct ex_tensor fetch(const char *label, struct ex_tensor argument)
{
	return call_now(label, argument, 1, true).result;
}

struct ex_error fetch_error(const char *label, struct ex_tensor argument)
{
	return call_now(label, argument, 1, false).error;
}

void assert_says(struct ex_error error, const char *words)
{
	if (!strstr(error.message, words))
		fail_msg("'%s' does not say '%s'", error.message, words);
}
