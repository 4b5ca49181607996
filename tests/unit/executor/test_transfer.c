#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/executor/wire.h"
#include "tests/unit/executor/support.h"

// The client sends its argument, dead if it is 0, and fetches the answer.
static void add_question(void)
{
	add_graph(client,
		  GRAPH("ask", "server", NODE("x", "Arg", EX_INT32),
			NODE("switch", "Switch", EX_INT32, FROM("x", "x")),
			NODE("send", "Send", EX_INT32, FROM("switch:1"), .channel = "question"),
			NODE("recv", "Recv", EX_INT32, .channel = "answer"),
			NODE("out", "Retval", EX_INT32, FROM("recv"))));
}

static void serve_with(const char *op, enum ex_type type)
{
	add_graph(server, GRAPH("ask", "client", NODE("x", "Recv", EX_INT32, .channel = "question"),
				NODE("work", op, type, FROM("x", "x")),
				NODE("send", "Send", EX_INT32, FROM("work"), .channel = "answer")));
	start_listening(server);
}

TEST(each_step_gets_its_own_tensors)
{
	add_question();
	serve_with("Mul", EX_INT32);
	struct call calls[16];
	for (int i = 0; i < 16; i++) {
		calls[i] = (struct call){ .label = "ask",
					  .argument = ex_int32(i + 1),
					  .result_count = 1 };
		start_call(&calls[i], 0);
	}
	for (int i = 0; i < 16; i++) {
		assert_true(join_call(&calls[i]));
		assert_int_equal(calls[i].result.ints[0], (i + 1) * (i + 1));
	}
}

TEST(a_dead_value_crosses_to_the_peer_and_back)
{
	add_question();
	serve_with("Mul", EX_INT32);
	assert_int_equal(fetch_error("ask", ex_int32(0)).kind, GT_RT_ERROR_VALUE_MISSING);
	assert_null(strstr(take_reports(), "output 3:0"));
	assert_int_equal(fetch("ask", ex_int32(3)).ints[0], 9);
	assert_non_null(strstr(take_reports(), "output 3:0"));
}

TEST(a_failure_on_the_peer_fails_the_call)
{
	add_question();
	serve_with("Mul", EX_FLOAT);
	struct ex_error error = fetch_error("ask", ex_int32(1));
	assert_string_equal(error.message, "server: input 0 of work is int32, not float");
	assert_string_equal(error.node, "work");
}

TEST(a_missing_kernel_on_the_peer_keeps_its_kind)
{
	add_question();
	serve_with("Pow", EX_INT32);
	assert_int_equal(fetch_error("ask", ex_int32(1)).kind, GT_RT_ERROR_NO_KERNEL);
}

TEST(a_failure_of_the_caller_frees_the_peer_for_the_next_step)
{
	add_question();
	serve_with("Mul", EX_INT32);
	assert_says(fetch_error("ask", ex_float(1)), "must be fed");
	assert_int_equal(fetch("ask", ex_int32(2)).ints[0], 4);
}

TEST(a_peer_that_cannot_answer_fails_the_call)
{
	add_question();
	add_graph(client, GRAPH("other", "server", NODE("x", "Arg", EX_INT32)));
	assert_says(fetch_error("ask", ex_int32(1)), "cannot connect to");
	add_graph(server,
		  GRAPH("ask", "client", NODE("x", "Recv", EX_INT32, .channel = "question")));
	start_listening(server);
	assert_says(fetch_error("ask", ex_int32(1)), "without sending answer");
	assert_says(fetch_error("other", ex_int32(1)), "server: there is no graph called other");
}

TEST(losing_the_peer_ends_a_wait_for_it)
{
	add_graph(client,
		  GRAPH("both wait", "server", NODE("x", "Recv", EX_INT32, .channel = "a")));
	add_graph(server,
		  GRAPH("both wait", "client", NODE("x", "Recv", EX_INT32, .channel = "b")));
	start_listening(server);
	struct call call = { .label = "both wait" };
	start_call(&call, 2);
	ex_task_free(server);
	server = NULL;
	assert_false(join_call(&call));
	assert_says(call.error, "server");
	assert_says(fetch_error("both wait", ex_int32(0)), "lost server");
}

/* ---- The test itself plays the peer ---- */

static void send_frame(int fd, struct ex_frame frame)
{
	assert_int_equal(send(fd, &frame, sizeof frame, MSG_NOSIGNAL), sizeof frame);
}

static struct ex_frame receive_frame(int fd, enum ex_frame_kind kind)
{
	struct ex_frame frame = { 0 };
	struct ex_error error;
	assert_true(ex_wire_receive(fd, &frame, &error));
	assert_int_equal(frame.kind, kind);
	return frame;
}

static int connect_as(const char *name)
{
	struct ex_error error;
	int fd = ex_wire_connect(server_path, &error);
	assert_true(fd >= 0);
	struct ex_frame hello = { .kind = EX_FRAME_HELLO };
	ex_name_copy(hello.name, name);
	send_frame(fd, hello);
	return fd;
}

static void assert_dropped(int fd)
{
	struct ex_frame frame;
	struct ex_error error;
	while (ex_wire_receive(fd, &frame, &error))
		assert_int_equal(frame.kind, EX_FRAME_END);
	assert_says(error, "closed");
	close(fd);
}

TEST(only_members_are_served_and_late_frames_are_harmless)
{
	serve_with("Mul", EX_INT32);
	assert_dropped(connect_as("stranger"));
	int fd = connect_as("client");
	assert_dropped(connect_as("client"));
	send_frame(fd, (struct ex_frame){ 6, EX_FRAME_TENSOR, .name = "question" });
	send_frame(fd, (struct ex_frame){ 6, .kind = EX_FRAME_END });
	send_frame(fd, (struct ex_frame){ 7, EX_FRAME_RUN, .name = "ask" });
	send_frame(fd, (struct ex_frame){ 7, EX_FRAME_TENSOR, "question", .tensor = ex_int32(5) });
	struct ex_frame answer = receive_frame(fd, EX_FRAME_TENSOR);
	assert_int_equal(answer.step_id, 7);
	assert_int_equal(answer.tensor.ints[0], 25);
	assert_string_equal(receive_frame(fd, EX_FRAME_END).error.message, "");
	close(fd);
}

TEST(a_frame_out_of_turn_ends_the_connection_and_its_steps)
{
	static const struct ex_frame cases[] = {
		{ 1, EX_FRAME_HELLO, .name = "client" },
		{ 1, EX_FRAME_RUN, .name = "ask" },
		{ 1, EX_FRAME_TENSOR, .name = "no such channel" },
	};
	for (size_t i = 0; i < EX_COUNT(cases); i++) {
		serve_with("Mul", EX_INT32);
		int fd = connect_as("client");
		send_frame(fd, (struct ex_frame){ 1, EX_FRAME_RUN, .name = "ask" });
		await_waits(1);
		send_frame(fd, cases[i]);
		assert_dropped(fd);
		assert_string_equal(take_reports(), "begin 0, wait 0 for 0, fail 0, ");
		assert_int_equal(free_tasks(NULL), 0);
		assert_int_equal(make_tasks(NULL), 0);
	}
}

TEST(a_malformed_frame_is_never_handed_on)
{
	static const size_t fields[][2] = {
		{ offsetof(struct ex_frame, kind), 4 },
		{ offsetof(struct ex_frame, name), EX_NAME_SIZE },
		{ offsetof(struct ex_frame, tensor.type), 4 },
		{ offsetof(struct ex_frame, tensor.count), 4 },
		{ offsetof(struct ex_frame, error.kind), 4 },
		{ offsetof(struct ex_frame, error.node), EX_NAME_SIZE },
		{ offsetof(struct ex_frame, error.message), EX_MESSAGE_SIZE },
	};
	int ends[2];
	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	struct ex_frame good[2] = { { .kind = EX_FRAME_TENSOR } }, frame;
	struct ex_error error;
	for (size_t i = 0; i < EX_COUNT(fields); i++) {
		frame = good[0];
		memset((char *)&frame + fields[i][0], 0xff, fields[i][1]);
		send_frame(ends[0], frame);
		assert_false(ex_wire_receive(ends[1], &frame, &error));
		assert_says(error, "malformed");
	}
	for (size_t size = sizeof frame - 1; size <= sizeof frame + 1; size++) {
		assert_int_equal(send(ends[0], good, size, 0), size);
		assert_int_equal(ex_wire_receive(ends[1], &frame, &error), size == sizeof frame);
	}
	close(ends[0]);
	close(ends[1]);
}

static uint64_t id_of_next_step(struct ex_task *task, int listener)
{
	struct call call = { .task = task, .label = "idle" };
	start_call(&call, 0);
	int fd = accept(listener, NULL, NULL);
	receive_frame(fd, EX_FRAME_HELLO);
	uint64_t id = receive_frame(fd, EX_FRAME_RUN).step_id;
	assert_int_equal(receive_frame(fd, EX_FRAME_END).step_id, id);
	send_frame(fd, (struct ex_frame){ id, .kind = EX_FRAME_END });
	assert_true(join_call(&call));
	close(fd);
	return id;
}

TEST(the_first_steps_of_two_tasks_have_different_ids)
{
	struct ex_error error;
	int listener = ex_wire_listen(server_path, &error);
	assert_true(listener >= 0);
	add_graph(client, GRAPH("idle", "server", NODE("x", "Const", EX_INT32)));
	add_graph(server, GRAPH("idle", "server", NODE("x", "Const", EX_INT32)));
	uint64_t first = id_of_next_step(client, listener);
	assert_int_not_equal(id_of_next_step(server, listener), first);
	close(listener);
	unlink(server_path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_TASKS(each_step_gets_its_own_tensors),
		WITH_TASKS(a_dead_value_crosses_to_the_peer_and_back),
		WITH_TASKS(a_failure_on_the_peer_fails_the_call),
		WITH_TASKS(a_missing_kernel_on_the_peer_keeps_its_kind),
		WITH_TASKS(a_failure_of_the_caller_frees_the_peer_for_the_next_step),
		WITH_TASKS(a_peer_that_cannot_answer_fails_the_call),
		WITH_TASKS(losing_the_peer_ends_a_wait_for_it),
		WITH_TASKS(only_members_are_served_and_late_frames_are_harmless),
		WITH_TASKS(a_frame_out_of_turn_ends_the_connection_and_its_steps),
		WITH_TASKS(a_malformed_frame_is_never_handed_on),
		WITH_TASKS(the_first_steps_of_two_tasks_have_different_ids),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
