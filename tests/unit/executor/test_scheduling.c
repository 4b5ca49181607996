#include <string.h>

#include "tests/unit/executor/support.h"

// Computes 2x × 3x by way of two branches.
static void add_diamond(void)
{
	add_graph(client, GRAPH("diamond", NULL, NODE("x", "Arg", EX_INT32),
				NODE("two", "Const", EX_INT32, .value = ex_int32(2)),
				NODE("three", "Const", EX_INT32, .value = ex_int32(3)),
				NODE("left", "Mul", EX_INT32, FROM("x", "two")),
				NODE("right", "Mul", EX_INT32, FROM("x", "three")),
				NODE("both", "Mul", EX_INT32, FROM("left", "right")),
				NODE("out", "Retval", EX_INT32, FROM("both"))));
}

TEST(steps_of_one_graph_do_not_share_state)
{
	add_diamond();
	struct call calls[32];
	for (int i = 0; i < 32; i++) {
		calls[i] = (struct call){ .label = "diamond",
					  .argument = ex_int32(i),
					  .result_count = 1 };
		start_call(&calls[i], 0);
	}
	for (int i = 0; i < 32; i++) {
		assert_true(join_call(&calls[i]));
		assert_int_equal(calls[i].result.ints[0], 6 * i * i);
	}
}

TEST(a_node_ends_before_its_consumers_begin)
{
	add_graph(client, GRAPH("chain", NULL, NODE("x", "Arg", EX_INT32),
				NODE("after", "Const", EX_INT32, FROM("^x"), .value = ex_int32(7)),
				NODE("out", "Retval", EX_INT32, FROM("after"))));
	assert_int_equal(fetch("chain", ex_int32(0)).ints[0], 7);
	assert_string_equal(take_reports(), "begin 0, end 0, begin 1, end 1, begin 2, end 2, ");
}

TEST(a_failed_node_is_named_and_stops_the_step)
{
	add_graph(client, GRAPH("mixed", NULL, NODE("x", "Arg", EX_INT32),
				NODE("square", "SumSquares", EX_FLOAT, FROM("x")),
				NODE("out", "Retval", EX_FLOAT, FROM("square"))));
	struct ex_error error = fetch_error("mixed", ex_int32(1));
	assert_string_equal(error.message, "input 0 of square is int32, not float");
	assert_string_equal(error.node, "square");
	assert_string_equal(take_reports(), "begin 0, end 0, begin 1, fail 1, ");
	assert_says(fetch_error("mixed", ex_float(1)), "must be fed a tensor of type int32");
}

TEST(a_dead_value_skips_its_consumers_and_fails_the_fetch)
{
	add_graph(client,
		  GRAPH("branch", NULL, NODE("x", "Arg", EX_INT32),
			NODE("switch", "Switch", EX_INT32, FROM("x", "x")),
			NODE("taken", "Identity", EX_INT32, FROM("switch:1")),
			NODE("ordered", "Const", EX_INT32, FROM("^taken"), .value = ex_int32(7)),
			NODE("out", "Retval", EX_INT32, FROM("ordered"))));
	struct ex_error error = fetch_error("branch", ex_int32(0));
	assert_string_equal(error.message, "Retval[0] does not have value");
	assert_int_equal(error.kind, GT_RT_ERROR_VALUE_MISSING);
	assert_string_equal(take_reports(), "begin 0, end 0, begin 1, output 1:0, end 1, ");

	assert_int_equal(fetch("branch", ex_int32(1)).ints[0], 7);
	assert_non_null(strstr(take_reports(), "output 1:1, end 1, begin 2"));
}

TEST(a_merge_takes_whichever_branch_is_live)
{
	add_graph(client,
		  GRAPH("cond", NULL, NODE("x", "Arg", EX_INT32),
			NODE("switch", "Switch", EX_INT32, FROM("x", "x")),
			NODE("else", "Identity", EX_INT32, FROM("switch")),
			NODE("default", "Const", EX_INT32, FROM("^else"), .value = ex_int32(-1)),
			NODE("then", "Mul", EX_INT32, FROM("switch:1", "x")),
			NODE("merge", "Merge", EX_INT32, FROM("default", "then")),
			NODE("out", "Retval", EX_INT32, FROM("merge"))));
	assert_int_equal(fetch("cond", ex_int32(0)).ints[0], -1);
	assert_int_equal(fetch("cond", ex_int32(5)).ints[0], 25);
}

TEST(a_merge_runs_once_on_two_live_inputs_and_never_on_none)
{
	add_graph(client, GRAPH("twice", NULL, NODE("x", "Arg", EX_INT32),
				NODE("switch", "Switch", EX_INT32, FROM("x", "x")),
				NODE("merge", "Merge", EX_INT32, FROM("switch:1", "switch:1")),
				NODE("out", "Retval", EX_INT32, FROM("merge"))));
	assert_int_equal(fetch("twice", ex_int32(4)).ints[0], 4);
	assert_string_equal(take_reports(), "begin 0, end 0, begin 1, output 1:1, end 1, "
					    "begin 2, end 2, begin 3, end 3, ");
	assert_int_equal(fetch_error("twice", ex_int32(0)).kind, GT_RT_ERROR_VALUE_MISSING);
}

TEST(a_lost_wakeup_leaves_a_ready_node_unrun)
{
	add_diamond();
	struct ex_tensor x = ex_int32(1), result;
	struct ex_run request = { "diamond", &x, &result, 1, 1, .fault_lose_wakeup = "both" };
	struct ex_error error;
	assert_false(ex_session_run(client, &request, &error));
	assert_int_equal(error.kind, GT_RT_ERROR_VALUE_MISSING);
	const char *reports = take_reports();
	assert_non_null(strstr(reports, "end 3"));
	assert_non_null(strstr(reports, "end 4"));
	assert_null(strstr(reports, "begin 5"));
}

TEST(a_bad_graph_is_refused)
{
	static const struct {
		struct ex_node_def node;
		const char *says;
	} cases[] = {
		{ NODE("x", "Arg", EX_INT32), "two nodes are called x" },
		{ NODE("y", NULL, EX_INT32), "malformed" },
		{ NODE("y", "Identity", EX_INT32, FROM("y")), "no earlier node" },
		{ NODE("y", "Identity", EX_INT32, FROM("x:2")), "bad port" },
		{ NODE("y", "Identity", EX_INT32, FROM("^x", "x")), "must come last" },
		{ NODE("y", "Identity", EX_INT32, FROM("x:1")), "do not fit" },
		{ NODE("y", "Mul", EX_INT32, FROM("x")), "do not fit" },
		{ NODE("y", "Merge", EX_INT32, FROM("x", "x", "^x")), "do not fit" },
		{ NODE("y", "Recv", EX_INT32, .channel = "c"), "needs a peer" },
		{ NODE("y", "Dequeue", EX_INT32, .resource = "none"), "names no resource" },
		{ NODE("y", "Identity", EX_INT32, FROM("x")), "has no Retval[0]" },
	};
	for (size_t i = 0; i < EX_COUNT(cases); i++) {
		const char *label = &"abcdefghijklmnop"[i];
		struct ex_node_def nodes[] = { NODE("x", "Arg", EX_INT32), cases[i].node };
		struct ex_error error;
		if (ex_task_add_graph(client, &(struct ex_graph_def){ label, NULL, nodes, 2 },
				      &error))
			error = fetch_error(label, ex_int32(0));
		assert_says(error, cases[i].says);
	}
	assert_says(fetch_error("absent", ex_int32(0)), "no graph called absent");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_TASKS(steps_of_one_graph_do_not_share_state),
		WITH_TASKS(a_node_ends_before_its_consumers_begin),
		WITH_TASKS(a_failed_node_is_named_and_stops_the_step),
		WITH_TASKS(a_dead_value_skips_its_consumers_and_fails_the_fetch),
		WITH_TASKS(a_merge_takes_whichever_branch_is_live),
		WITH_TASKS(a_merge_runs_once_on_two_live_inputs_and_never_on_none),
		WITH_TASKS(a_lost_wakeup_leaves_a_ready_node_unrun),
		WITH_TASKS(a_bad_graph_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
