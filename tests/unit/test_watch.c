/* Telling one long call from many short ones, given what each look saw of this very thread. */
#include <unistd.h>

#include "inspector/source/progress.h"
#include "inspector/source/watch.h"
#include "tests/unit/support.h"

#define IN_CALL(wait) "'entry':'Run','wait':'" wait "'"
#define RUNNING IN_CALL("none")
#define BETWEEN_CALLS "'wait':'none'"

struct sight {
	const char *thread;
	bool is_cut, has_step_id;
	uint64_t place; /**< The digest of its one Python frame, if it has one. */
};

static struct gt_snapshot *look(struct sight sight)
{
	g_autoptr(GString) records = g_string_new(NULL);
	g_string_printf(records,
			"{'type':'process','host':'h','pid':%d}\n"
			"{'type':'stack','frames':[],'cut':%s}\n"
			"{'type':'thread','tid':%d,'stack':0,%s}\n",
			getpid(), sight.is_cut ? "true" : "false", getpid(), sight.thread);
	if (sight.has_step_id)
		g_string_append_printf(records, "{'type':'step','id':'0xa','caller':%d}\n",
				       getpid());
	struct gt_snapshot *snapshot = make_snapshot(records->str);
	const struct gt_process *process = snapshot->processes->pdata[0];
	if (sight.place)
		gt_thread_add_python_frame(process->threads->pdata[0])->digest = sight.place;
	return snapshot;
}

struct outcome {
	bool was_in_doubt, finished;
};

/* The thread blocks during the watch, and both looks see it as @p both. */
static struct outcome watch_and_glance(struct sight both, struct sight third)
{
	g_autoptr(gt_snapshot) first = look(both), last = look(both), glance = look(third);
	struct gt_process *earlier = first->processes->pdata[0], *later = last->processes->pdata[0];
	struct gt_watch *watch = gt_watch_begin(getpid());
	g_usleep(20000);
	gt_watch_count(watch, earlier, later);
	gt_progress_compare(earlier, later);
	gt_watch_free(watch);

	bool was_in_doubt = gt_progress_has_doubt(earlier, later);
	gt_progress_add_look(earlier, later, glance->processes->pdata[0]);
	const struct gt_thread *thread = later->threads->pdata[0];
	assert_int_equal(gt_progress_has_doubt(earlier, later),
			 was_in_doubt && !thread->finished_call);
	return (struct outcome){ was_in_doubt, thread->finished_call };
}

TEST(a_glance_between_calls_shows_that_they_finish)
{
	static const char *const alike[] = { RUNNING, IN_CALL("gil"),
					     IN_CALL("condition") ",'timeout_ns':1000000" };
	for (size_t i = 0; i < G_N_ELEMENTS(alike); i++) {
		struct outcome outcome =
			watch_and_glance((struct sight){ .thread = alike[i] },
					 (struct sight){ .thread = BETWEEN_CALLS });
		assert_true(outcome.was_in_doubt);
		assert_true(outcome.finished);
	}
}

TEST(a_glance_inside_the_call_or_at_a_cut_stack_shows_nothing)
{
	static const struct sight thirds[] = {
		{ .thread = RUNNING },
		{ .thread = IN_CALL("condition") },
		{ .thread = BETWEEN_CALLS, .is_cut = true },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(thirds); i++) {
		struct outcome outcome =
			watch_and_glance((struct sight){ .thread = RUNNING }, thirds[i]);
		assert_true(outcome.was_in_doubt);
		assert_false(outcome.finished);
	}
}

TEST(a_step_id_leaves_no_doubt)
{
	struct outcome outcome =
		watch_and_glance((struct sight){ .thread = RUNNING, .has_step_id = true },
				 (struct sight){ .thread = BETWEEN_CALLS });
	assert_false(outcome.was_in_doubt);
	assert_false(outcome.finished);
}

TEST(a_thread_that_only_woke_has_finished_nothing)
{
	struct sight blocked = { .thread = IN_CALL("condition"), .place = 1 };
	struct outcome outcome = watch_and_glance(blocked, blocked);
	assert_true(outcome.was_in_doubt);
	assert_false(outcome.finished);
}

TEST(a_caller_whose_variables_changed_is_in_another_call)
{
	struct sight blocked = { .thread = IN_CALL("condition"), .place = 1 };
	struct sight changed = { .thread = IN_CALL("condition"), .place = 2 };
	assert_true(watch_and_glance(blocked, changed).finished);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_glance_between_calls_shows_that_they_finish),
		cmocka_unit_test(a_glance_inside_the_call_or_at_a_cut_stack_shows_nothing),
		cmocka_unit_test(a_step_id_leaves_no_doubt),
		cmocka_unit_test(a_thread_that_only_woke_has_finished_nothing),
		cmocka_unit_test(a_caller_whose_variables_changed_is_in_another_call),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
