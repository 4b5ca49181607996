/* The library, asked through its own socket from within the process that it instruments. */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "common/process/procfs.h"
#include "graphtop/runtime.h"
#include "inspector/analyze/diagnosis.h"
#include "inspector/source/socket.h"
#include "tests/unit/support.h"

#define INPUTS(...)                                                                                \
	.inputs = (const struct gt_rt_input[]){ __VA_ARGS__ },                                     \
	.input_count =                                                                             \
		sizeof((const struct gt_rt_input[]){ __VA_ARGS__ }) / sizeof(struct gt_rt_input)
#define ERROR(kind, message)                                                                       \
	(&(struct gt_rt_error){ sizeof(struct gt_rt_error), kind, message, NULL })

enum {
	CHOICE,
	GATE,
	WORK,
	RESULT,
	NODES
};

static struct gt_rt_graph *new_graph(const struct gt_rt_node *nodes, uint32_t count)
{
	return gt_rt_graph_new(&(struct gt_rt_graph_opts){
		sizeof(struct gt_rt_graph_opts), sizeof *nodes, nodes, count, .label = "test" });
}

static struct gt_rt_graph *gated_graph(void)
{
	const struct gt_rt_node nodes[NODES] = {
		{ "choice", "Less", .action = GT_RT_COMPUTE },
		{ "gate", "Switch", .action = GT_RT_SWITCH, INPUTS({ CHOICE, 0 }, { CHOICE, 0 }) },
		{ "work", "Dequeue", .action = GT_RT_TAKE, .resource = "inputs",
		  INPUTS({ GATE, 1 }) },
		{ "result", "Retval", .action = GT_RT_OUTPUT, INPUTS({ WORK, 0 }) },
	};
	return new_graph(nodes, NODES);
}

static struct gt_rt_step *begin_step(struct gt_rt_graph *graph, uint64_t id)
{
	return gt_rt_step_begin(
		&(struct gt_rt_step_opts){ sizeof(struct gt_rt_step_opts), graph, .id = id });
}

/* Runs the nodes before @p stop; the gate chooses @p port. */
static void run_nodes(struct gt_rt_step *step, uint32_t stop, uint32_t port)
{
	for (uint32_t node = 0; node < stop; node++) {
		gt_rt_node_begin(step, node);
		if (node == GATE)
			gt_rt_node_output(step, node, port);
		gt_rt_node_end(step, node);
	}
}

static void run_call(struct gt_rt_graph *graph, uint64_t id, uint32_t stop, uint32_t port)
{
	struct gt_rt_call *call = gt_rt_call_begin("run");
	struct gt_rt_step *step = begin_step(graph, id);
	run_nodes(step, stop, port);
	gt_rt_step_end(step, NULL);
	gt_rt_call_end(call, stop == NODES ? NULL : ERROR(GT_RT_ERROR_VALUE_MISSING, "no value"));
}

static struct gt_snapshot *ask(void)
{
	g_autoptr(GError) error = NULL;
	struct gt_snapshot *snapshot = gt_snapshot_from_socket(getpid(), GT_DEPTH_RUNTIME, &error);
	if (!snapshot)
		fail_msg("%s", error->message);
	return snapshot;
}

static struct gt_process *process_of(const struct gt_snapshot *snapshot)
{
	return snapshot->processes->pdata[0];
}

static struct gt_node *node_of(const struct gt_step *step, unsigned index)
{
	return step->nodes->pdata[index];
}

/* The verdict, and the id and evidence of the first finding. */
static char *diagnose(void)
{
	g_autoptr(gt_snapshot) snapshot = ask();
	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
	const struct gt_finding *finding = gt_at(diagnosis->findings, 0);
	GString *text = g_string_new(gt_verdict_name(diagnosis->verdict));
	if (finding) {
		g_string_append_printf(text, " %s %s", finding->id, finding->summary);
		gt_each(char, sentence, finding->evidence)
			g_string_append_printf(text, " %s", sentence);
	}
	return g_string_free(text, FALSE);
}

static void assert_says(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("\"%s\" is not in: %s", part, text);
}

TEST(a_pending_step_shows_its_nodes_caller_and_usual_time)
{
	struct gt_rt_graph *graph = gated_graph();
	struct gt_rt_resource *queue = gt_rt_resource_new("inputs", GT_RT_QUEUE, 8);
	for (uint64_t id = 1; id <= 3; id++)
		run_call(graph, id, NODES, 1);
	struct gt_rt_call *call = gt_rt_call_begin("run");
	struct gt_rt_step *pending = begin_step(graph, 4);
	gt_rt_graph_free(graph);
	run_nodes(pending, WORK, 1);
	gt_rt_node_begin(pending, WORK);
	gt_rt_node_wait(pending, WORK, 5);
	gt_rt_resource_level(queue, 2);

	g_autoptr(gt_snapshot) snapshot = ask();
	const struct gt_process *process = process_of(snapshot);
	assert_int_equal(process->steps->len, 1);
	const struct gt_step *step = process->steps->pdata[0];
	assert_int_equal(step->id, 4);
	assert_int_equal(step->caller, getpid());
	assert_int_equal(step->good_runs, 3);
	assert_int_equal(step->outstanding, 1);
	assert_true(step->usual_ns > 0 && node_of(step, GATE)->usual_ns > 0);
	assert_int_equal(node_of(step, GATE)->branch, 1);
	assert_int_equal(node_of(step, WORK)->state, GT_NODE_RUNNING);
	assert_int_equal(node_of(step, WORK)->needs, 5);
	assert_int_equal(node_of(step, RESULT)->state, GT_NODE_WAITING);
	assert_string_equal(gt_process_thread(process, getpid())->entry, "run");
	assert_int_equal(gt_process_resource(process, "inputs")->holds, 2);
	assert_string_equal(gt_process_resource(process, "inputs")->taker, "work");
	assert_int_equal(
		((struct gt_history *)gt_at(process->history, process->history->len - 1))->id, 3);

	gt_rt_step_end(pending, ERROR(GT_RT_ERROR_EXPECTED, "cancelled"));
	gt_rt_call_end(call, ERROR(GT_RT_ERROR_EXPECTED, "cancelled"));
	gt_rt_resource_free(queue);
	g_autofree char *after = diagnose();
	assert_string_equal(after, "unknown");
}

TEST(a_dead_fetch_is_traced_to_its_switch_until_the_job_gets_over_it)
{
	struct gt_rt_graph *graph = gated_graph();
	for (uint64_t id = 11; id <= 20; id++)
		run_call(graph, id, id < 18 ? NODES : WORK, id < 18);
	g_autofree char *failing = diagnose();
	assert_says(failing, "error dead-branch-fetched");
	assert_says(failing, "gate > work > result");
	assert_says(failing, "predicate choice (Less) chose output 0");
	assert_says(failing, "in step 18, run 8 of its graph, after 7 good; 3 times in all");
	run_call(graph, 21, NODES, 1);
	g_autofree char *recovered = diagnose();
	assert_string_equal(recovered, "unknown");
	gt_rt_graph_free(graph);
}

TEST(a_node_that_never_ran_is_compared_with_the_last_good_step)
{
	struct gt_rt_graph *graph = gated_graph();
	run_call(graph, 31, NODES, 1);
	run_call(graph, 32, WORK, 1);
	g_autofree char *text = diagnose();
	assert_says(text, "error node-never-ran");
	assert_says(text, "node work (Dequeue) never ran");
	assert_says(text, "not in this one: work and result");
	run_call(graph, 33, NODES, 1);
	gt_rt_graph_free(graph);
}

TEST(a_dead_value_is_followed_into_the_partition_that_sent_it)
{
	const struct gt_rt_node sending[] = {
		{ "choice", "Less", .action = GT_RT_COMPUTE },
		{ "gate", "Switch", .action = GT_RT_SWITCH, INPUTS({ CHOICE, 0 }, { CHOICE, 0 }) },
		{ "out", "Send", .action = GT_RT_SEND, .channel = "c", INPUTS({ GATE, 1 }) },
	};
	const struct gt_rt_node receiving[] = {
		{ "in", "Recv", .action = GT_RT_RECEIVE, .channel = "c" },
		{ "fetch", "Send", .action = GT_RT_SEND, .flags = GT_RT_FETCHED, INPUTS({ 0, 0 }) },
	};
	struct gt_rt_graph *sender = new_graph(sending, 3), *receiver = new_graph(receiving, 2);
	struct gt_rt_call *call = gt_rt_call_begin("run");
	struct gt_rt_step *first = begin_step(sender, 41), *second = begin_step(receiver, 41);
	run_nodes(first, 3, 0);
	run_nodes(second, 2, 0);
	gt_rt_step_end(first, NULL);
	gt_rt_step_end(second, NULL);
	g_autofree char *unasked = diagnose();
	gt_rt_call_end(call, ERROR(GT_RT_ERROR_VALUE_MISSING, "no value"));
	g_autofree char *text = diagnose();
	assert_null(strstr(unasked, "error"));
	assert_says(text, "gate > out > in > fetch");
	gt_rt_call_end(gt_rt_call_begin("run"), NULL);
	gt_rt_graph_free(sender);
	gt_rt_graph_free(receiver);
}

TEST(a_failure_is_blamed_on_the_innermost_node)
{
	struct gt_rt_graph *body = gated_graph();
	struct gt_rt_graph *outer =
		new_graph(&(struct gt_rt_node){ "f", "Call", .action = GT_RT_CALL }, 1);
	struct gt_rt_call *call = gt_rt_call_begin("run");
	struct gt_rt_step *parent = begin_step(outer, 51);
	gt_rt_node_begin(parent, 0);
	struct gt_rt_step *child = gt_rt_step_begin(&(struct gt_rt_step_opts){
		sizeof(struct gt_rt_step_opts), body, 52, .parent = parent });
	gt_rt_node_begin(child, CHOICE);
	gt_rt_node_fail(child, CHOICE);
	gt_rt_step_end(child, ERROR(GT_RT_ERROR_OTHER, "bad shape"));
	gt_rt_node_fail(parent, 0);
	gt_rt_step_end(parent, ERROR(GT_RT_ERROR_OTHER, "bad shape"));
	gt_rt_call_end(call, ERROR(GT_RT_ERROR_OTHER, "bad shape\nand a traceback"));
	g_autofree char *text = diagnose();
	assert_says(text, "kernel-failed");
	assert_says(text, "node choice (Less)");
	assert_true(g_str_has_suffix(text, "failed with: bad shape"));
	gt_rt_call_end(gt_rt_call_begin("run"), NULL);
	gt_rt_graph_free(body);
	gt_rt_graph_free(outer);
}

TEST(a_missing_kernel_counts_only_if_a_call_fails_of_it)
{
	gt_rt_report_error(&(struct gt_rt_error){ sizeof(struct gt_rt_error), GT_RT_ERROR_NO_KERNEL,
						  "no kernel for Fused", "conv" });
	g_autofree char *harmless = diagnose();
	gt_rt_call_end(gt_rt_call_begin("run"), ERROR(GT_RT_ERROR_OTHER, "disk full"));
	g_autofree char *unrelated = diagnose();
	gt_rt_call_end(gt_rt_call_begin("run"), NULL);
	gt_rt_call_end(gt_rt_call_begin("run"),
		       ERROR(GT_RT_ERROR_OTHER, "at 3: no kernel for Fused"));
	g_autofree char *fatal = diagnose();
	gt_rt_call_end(gt_rt_call_begin("run"), NULL);
	assert_string_equal(harmless, "unknown");
	assert_says(unrelated, "error call-failed");
	assert_says(fatal, "error kernel-missing");
	assert_says(fatal, "node conv");
}

TEST(any_name_stays_text_and_a_struct_of_another_size_is_understood)
{
	g_autofree char *long_name = g_strnfill(5000, 'x');
	struct {
		struct gt_rt_node node;
		uint64_t later_field;
	} nodes[] = { { { "\"}\n{\\\033\xff\xc3\xa9", .op = NULL }, UINT64_MAX },
		      { { long_name, "Op", .action = (enum gt_rt_action)99, INPUTS({ 7, 0 }) },
			UINT64_MAX } };
	struct gt_rt_graph *graph = gt_rt_graph_new(
		&(struct gt_rt_graph_opts){ offsetof(struct gt_rt_graph_opts, label), sizeof *nodes,
					    &nodes[0].node, 2, .label = "unread" });
	struct gt_rt_step *pending = begin_step(graph, 0);
	gt_rt_node_begin(pending, 2);
	g_autoptr(gt_snapshot) snapshot = ask();
	const struct gt_step *step = process_of(snapshot)->steps->pdata[0];
	assert_null(step->label);
	assert_string_equal(node_of(step, 0)->name, "\"}\n{\\\033\xef\xbf\xbd\xc3\xa9");
	assert_int_equal(strlen(node_of(step, 1)->name), 1023);
	gt_rt_step_end(pending, NULL);
	gt_rt_graph_free(graph);
}

TEST(null_handles_are_accepted_and_errno_is_kept)
{
	errno = ENOTTY;
	assert_null(gt_rt_graph_new(NULL));
	assert_null(begin_step(NULL, 1));
	run_nodes(NULL, NODES, 1);
	gt_rt_node_wait(NULL, 0, 0);
	gt_rt_node_fail(NULL, 0);
	gt_rt_step_end(NULL, NULL);
	gt_rt_call_await(NULL, 1);
	gt_rt_call_end(NULL, NULL);
	gt_rt_resource_level(NULL, 1);
	gt_rt_resource_free(NULL);
	gt_rt_graph_free(NULL);
	gt_rt_report_error(NULL);
	gt_rt_identify(NULL, NULL);
	assert_int_equal(errno, ENOTTY);
}

enum {
	THREADS = 4,
	STEPS_PER_THREAD = 250000
};

static void *run_many(void *graph)
{
	for (uint64_t id = 1; id <= STEPS_PER_THREAD; id++) {
		struct gt_rt_graph *own = id % 100 ? NULL : gated_graph();
		run_call(own ? own : graph, id, id % 1000 == 500 ? WORK : NODES, 1);
		gt_rt_graph_free(own);
	}
	return NULL;
}

static int64_t shared_kilobytes(void)
{
	g_autofree char *status = gt_proc_read("self/status");
	return strtoll(gt_proc_field(status, "RssShmem"), NULL, 10);
}

TEST(a_million_steps_leave_memory_flat_and_every_answer_whole)
{
	struct gt_rt_graph *graph = gated_graph();
	pthread_t threads[THREADS];
	g_autoptr(gt_snapshot) before = ask();
	int64_t kilobytes = shared_kilobytes();
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, run_many, graph), 0);
	for (int joined = 0; joined < THREADS;
	     joined += pthread_tryjoin_np(threads[joined], NULL) == 0) {
		g_autoptr(gt_snapshot) during = ask();
		gt_each(struct gt_step, step, process_of(during)->steps)
			assert_string_equal(node_of(step, RESULT)->name, "result");
	}
	g_autoptr(gt_snapshot) after = ask();
	assert_int_equal(process_of(after)->progress - process_of(before)->progress,
			 THREADS * STEPS_PER_THREAD / 1000 * 999);
	assert_int_equal(process_of(after)->threads->len, 1);
	assert_int_equal(process_of(after)->history->len, 256);
	assert_false(process_of(after)->incomplete);
	assert_in_range(shared_kilobytes() - kilobytes, 0, 256);
	gt_rt_graph_free(graph);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(null_handles_are_accepted_and_errno_is_kept),
		cmocka_unit_test(a_pending_step_shows_its_nodes_caller_and_usual_time),
		cmocka_unit_test(a_dead_fetch_is_traced_to_its_switch_until_the_job_gets_over_it),
		cmocka_unit_test(a_node_that_never_ran_is_compared_with_the_last_good_step),
		cmocka_unit_test(a_dead_value_is_followed_into_the_partition_that_sent_it),
		cmocka_unit_test(a_failure_is_blamed_on_the_innermost_node),
		cmocka_unit_test(a_missing_kernel_counts_only_if_a_call_fails_of_it),
		cmocka_unit_test(any_name_stays_text_and_a_struct_of_another_size_is_understood),
		cmocka_unit_test(a_million_steps_leave_memory_flat_and_every_answer_whole),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
