#include <string.h>

#include "tests/unit/executor/support.h"

static const struct ex_tensor nothing;

static void add_queue(uint32_t capacity)
{
	add_resource(client, (struct ex_resource_def){ "queue", EX_QUEUE, .capacity = capacity });
	add_graph(client, GRAPH("put", NULL, NODE("x", "Arg", EX_INT32),
				NODE("put", "Enqueue", EX_INT32, FROM("x"), .resource = "queue")));
	add_graph(client, GRAPH("get", NULL, NODE("get", "Dequeue", EX_INT32, .resource = "queue"),
				NODE("out", "Retval", EX_INT32, FROM("get"))));
}

TEST(a_queue_keeps_order_as_it_wraps)
{
	add_queue(3);
	run("put", ex_int32(0));
	for (int i = 0; i < 8; i++) {
		run("put", ex_int32(i + 1));
		assert_int_equal(fetch("get", nothing).ints[0], i);
	}
}

// There are more waiters than threads, so a wait cannot be holding one.
TEST(an_empty_queue_serves_its_waiters_in_order)
{
	add_queue(1);
	struct call calls[4];
	for (int i = 0; i < 4; i++) {
		calls[i] = (struct call){ .label = "get", .result_count = 1 };
		start_call(&calls[i], 1);
		assert_string_equal(take_reports(), "begin 0, wait 0 for 1, ");
	}
	for (int i = 0; i < 4; i++) {
		run("put", ex_int32(i));
		assert_true(join_call(&calls[i]));
		assert_int_equal(calls[i].result.ints[0], i);
	}
}

TEST(a_full_queue_holds_back_the_giver)
{
	add_queue(1);
	run("put", ex_int32(1));
	struct call second = { .label = "put", .argument = ex_int32(2) };
	start_call(&second, 1);
	assert_int_equal(fetch("get", nothing).ints[0], 1);
	assert_true(join_call(&second));
	assert_int_equal(fetch("get", nothing).ints[0], 2);
}

TEST(a_queue_refuses_what_can_never_fit)
{
	add_queue(1);
	add_graph(client, GRAPH("many", NULL, NODE("x", "Arg", EX_INT32),
				NODE("put", "Enqueue", EX_INT32, FROM("x"), .resource = "queue",
				     .count = 2)));
	assert_says(fetch_error("many", ex_int32(1)), "can never fit");
	struct ex_error error;
	assert_false(ex_task_add_resource(
		client, &(struct ex_resource_def){ "empty", .kind = EX_QUEUE }, &error));
	assert_says(error, "needs a capacity");
}

TEST(stopping_the_task_ends_waits_and_is_no_fault)
{
	add_queue(1);
	struct call call = { .label = "get" };
	start_call(&call, 1);
	ex_task_stop(client);
	assert_false(join_call(&call));
	assert_int_equal(call.error.kind, GT_RT_ERROR_EXPECTED);
	assert_string_equal(take_reports(), "begin 0, wait 0 for 1, fail 0, ");
	assert_int_equal(fetch_error("get", nothing).kind, GT_RT_ERROR_EXPECTED);
}

TEST(an_accumulator_waits_for_enough_and_yields_the_mean)
{
	add_resource(client, (struct ex_resource_def){ "sum", .kind = EX_ACCUMULATOR });
	add_graph(client,
		  GRAPH("give", NULL, NODE("x", "Arg", EX_FLOAT),
			NODE("give", "AccumulatorGive", EX_FLOAT, FROM("x"), .resource = "sum")));
	add_graph(client,
		  GRAPH("take", NULL,
			NODE("take", "AccumulatorTake", EX_FLOAT, .resource = "sum", .count = 2),
			NODE("out", "Retval", EX_FLOAT, FROM("take"))));
	for (int round = 1; round <= 2; round++) {
		take_reports();
		struct call take = { .label = "take", .result_count = 1 };
		start_call(&take, 1);
		run("give", ex_float(10.0F * (float)round));
		assert_string_equal(take_reports(), "begin 0, wait 0 for 2, "
						    "begin 0, end 0, begin 1, level 1, end 1, ");
		struct ex_tensor longer = { .type = EX_FLOAT, .count = 2 };
		assert_says(fetch_error("give", longer), "differ in length");
		run("give", ex_float(2));
		assert_true(join_call(&take));
		assert_float_equal(take.result.floats[0], (5 * round + 1), 0);
	}
}

TEST(a_mutex_keeps_a_second_step_out_until_the_unlock)
{
	add_queue(2);
	add_resource(client, (struct ex_resource_def){ "mutex", .kind = EX_MUTEX });
	add_graph(client,
		  GRAPH("locked", NULL, NODE("lock", "Lock", EX_NONE, .resource = "mutex"),
			NODE("get", "Dequeue", EX_INT32, FROM("^lock"), .resource = "queue"),
			NODE("unlock", "Unlock", EX_NONE, FROM("^get"), .resource = "mutex")));
	add_graph(client,
		  GRAPH("steal", NULL, NODE("unlock", "Unlock", EX_NONE, .resource = "mutex")));
	struct call first = { .label = "locked" }, second = first;
	start_call(&first, 1);
	assert_string_equal(take_reports(), "begin 0, level 1, end 0, begin 1, wait 1 for 1, ");
	start_call(&second, 1);
	assert_string_equal(take_reports(), "begin 0, wait 0 for 0, ");
	assert_says(fetch_error("steal", nothing), "does not hold mutex");

	run("put", ex_int32(0));
	assert_true(join_call(&first));
	run("put", ex_int32(0));
	assert_true(join_call(&second));
}

TEST(a_failed_step_gives_up_its_mutex)
{
	add_resource(client, (struct ex_resource_def){ "mutex", .kind = EX_MUTEX });
	add_graph(client,
		  GRAPH("locked", NULL, NODE("lock", "Lock", EX_NONE, .resource = "mutex"),
			NODE("x", "Arg", EX_INT32, FROM("^lock")),
			NODE("unlock", "Unlock", EX_NONE, FROM("^x"), .resource = "mutex")));
	assert_says(fetch_error("locked", nothing), "must be fed");
	run("locked", ex_int32(0));
	assert_null(strstr(take_reports(), "wait"));
}

TEST(a_variable_outlives_the_step)
{
	add_resource(client,
		     (struct ex_resource_def){ "total", EX_VARIABLE, .value = ex_int32(10) });
	add_graph(client, GRAPH("add", NULL, NODE("x", "Arg", EX_INT32),
				NODE("add", "AssignAdd", EX_INT32, FROM("x"), .resource = "total"),
				NODE("read", "Read", EX_INT32, FROM("^add"), .resource = "total"),
				NODE("out", "Retval", EX_INT32, FROM("read"))));
	assert_int_equal(fetch("add", ex_int32(1)).ints[0], 11);
	assert_int_equal(fetch("add", ex_int32(2)).ints[0], 13);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_TASKS(a_queue_keeps_order_as_it_wraps),
		WITH_TASKS(an_empty_queue_serves_its_waiters_in_order),
		WITH_TASKS(a_full_queue_holds_back_the_giver),
		WITH_TASKS(a_queue_refuses_what_can_never_fit),
		WITH_TASKS(stopping_the_task_ends_waits_and_is_no_fault),
		WITH_TASKS(an_accumulator_waits_for_enough_and_yields_the_mean),
		WITH_TASKS(a_mutex_keeps_a_second_step_out_until_the_unlock),
		WITH_TASKS(a_failed_step_gives_up_its_mutex),
		WITH_TASKS(a_variable_outlives_the_step),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
