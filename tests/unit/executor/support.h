#ifndef EX_TEST_SUPPORT_H
#define EX_TEST_SUPPORT_H
// cmocka needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/executor/executor.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

/** A test that has the two tasks `client` and `server`, of which neither listens yet. */
#define WITH_TASKS(test) cmocka_unit_test_setup_teardown(test, make_tasks, free_tasks)
int make_tasks(void **state);
int free_tasks(void **state);
extern struct ex_task *client, *server;
extern const char *server_path;

#define NODE(node_name, node_op, ...)                                                              \
	{                                                                                          \
		.name = node_name, .op = node_op, .type = __VA_ARGS__                              \
	}
#define FROM(...) .inputs = { __VA_ARGS__ }
#define GRAPH(graph_label, graph_peer, ...)                                                        \
	(&(struct ex_graph_def){ graph_label, graph_peer, (struct ex_node_def[]){ __VA_ARGS__ },   \
				 EX_COUNT(((struct ex_node_def[]){ __VA_ARGS__ })) })
void add_graph(struct ex_task *task, const struct ex_graph_def *def);
void add_resource(struct ex_task *task, struct ex_resource_def def);
void start_listening(struct ex_task *task);

/** A run of a graph, with one argument and at most one result. */
struct call {
	struct ex_task *task; /**< NULL for the client. */
	const char *label;
	struct ex_tensor argument, result;
	uint32_t result_count;
	bool ok;
	struct ex_error error;
	pthread_t thread;
};

/** Run it on a thread of its own, and return once @p waits more nodes have begun to wait. */
void start_call(struct call *call, unsigned waits);
bool join_call(struct call *call);

/** Each runs a graph of the client. */
void run(const char *label, struct ex_tensor argument);
struct ex_tensor fetch(const char *label, struct ex_tensor argument);
struct ex_error fetch_error(const char *label, struct ex_tensor argument);

void assert_says(struct ex_error error, const char *words);

/** What graphtop was told since the last call of this, such as "begin 0, end 0, ". */
const char *take_reports(void);

/** Return once nodes have begun to wait @p count times since the tasks were made. */
void await_waits(unsigned count);

#endif
