/* Our unwinder, on threads that it does not stop, against libunwind on the same threads stopped. */
#include <libunwind-ptrace.h>
#include <signal.h>
#include <sys/syscall.h>

#include "common/process/sampler.h"
#include "common/process/stop.h"
#include "tests/unit/support.h"

struct comparison {
	const struct gt_sample *ours;
	GArray *theirs;
};

static void unwind_with_libunwind(void *data)
{
	const struct comparison *comparison = data;
	unw_addr_space_t space = unw_create_addr_space(&_UPT_accessors, 0);
	void *thread = _UPT_create(comparison->ours->tid);
	unw_cursor_t cursor;
	for (bool more = unw_init_remote(&cursor, space, thread) == 0; more;
	     more = unw_step(&cursor) > 0) {
		struct gt_sample_frame frame = { 0 };
		unw_get_reg(&cursor, UNW_REG_IP, &frame.pc);
		unw_get_reg(&cursor, UNW_REG_SP, &frame.sp);
		g_array_append_val(comparison->theirs, frame);
	}
	_UPT_destroy(thread);
	unw_destroy_addr_space(space);
}

static bool is_settled(GPtrArray *samples, unsigned threads)
{
	gt_each(struct gt_sample, sample, samples)
		if ((sample->syscall.number != SYS_pause && sample->syscall.number != SYS_futex) ||
		    (sample->blocked_ns != GT_ABSENT && sample->blocked_ns < 100 * GT_MILLISECOND))
			return false;
	return samples->len == threads;
}

static GPtrArray *sample_once_settled(int pid, unsigned threads)
{
	for (int attempt = 0; attempt < 100; attempt++) {
		g_usleep(200000);
		g_autoptr(gt_target) target = gt_target_open(pid, NULL);
		g_autoptr(GPtrArray) samples = gt_sample_threads(target, NULL, NULL);
		if (is_settled(samples, threads))
			return g_steal_pointer(&samples);
	}
	return NULL;
}

static unsigned count_differences(int pid, const struct gt_sample *sample)
{
	g_autoptr(GArray) theirs = g_array_new(FALSE, FALSE, sizeof(struct gt_sample_frame));
	struct comparison comparison = { sample, theirs };
	gt_stop_thread(pid, sample->tid, unwind_with_libunwind, &comparison, NULL);
	if (!sample->complete || theirs->len != sample->frames->len)
		return 1;
	unsigned differences = 0;
	for (unsigned i = 0; i < theirs->len; i++) {
		const struct gt_sample_frame *ours = gt_sample_frame(sample, (int)i);
		const struct gt_sample_frame *other =
			&g_array_index(theirs, struct gt_sample_frame, i);
		differences += other->pc - ours->pc > 1 || other->sp != ours->sp;
	}
	return differences;
}

static void compare(const char *program, const char *mode, unsigned threads)
{
	GPid pid;
	assert_true(g_spawn_async(NULL, (char *[]){ (char *)program, (char *)mode, NULL }, NULL,
				  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
				  NULL, &pid, NULL));
	g_autoptr(GPtrArray) samples = sample_once_settled(pid, threads);
	unsigned differences = 0;
	for (unsigned i = 0; samples && i < samples->len; i++)
		differences += count_differences(pid, samples->pdata[i]);
	kill(pid, SIGKILL);
	assert_non_null(samples);
	assert_int_equal(differences, 0);
}

TEST(agrees_without_frame_pointers)
{
	compare(GT_PROGRAMS "/waits", "lock_cycle", 2);
	compare(GT_PROGRAMS "/waits", "in_handler", 1);
}

TEST(agrees_with_frame_pointers)
{
	compare(GT_PROGRAMS "/waits_fp", "lock_cycle", 2);
	compare(GT_PROGRAMS "/waits_fp", "in_handler", 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_without_frame_pointers),
		cmocka_unit_test(agrees_with_frame_pointers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
