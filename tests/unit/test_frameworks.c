/* A framework that has nothing but a table of frames and advice, in place of the real ones. */
#include <string.h>

#include "inspector/analyze/diagnosis.h"
#include "inspector/frameworks/detect.h"
#include "inspector/source/backtrace.h"
#include "tests/unit/support.h"

static const struct gt_framework_files files = { .libraries = { "libloom.so*" } };
static const struct gt_frame_row frames[] = {
	{ GT_FRAME_ENTRY, GT_GLOBS("loom::Weave", "loom_*") },
	{ GT_FRAME_POOL_LOOP, GT_GLOBS("loom::Worker") },
	{ 0 },
};
static const struct gt_advice advice[] = {
	{ "resource-not-fed", "Call shuttle().", .inside = "*/loom/hand.py" },
	{ "resource-not-fed", "Start the shuttle." },
	{ 0 },
};
static const struct gt_framework loom = {
	"loom", { "Loom", .advice = advice }, &files, .frames = frames, .namespace = "loom::"
};
const struct gt_framework *const gt_frameworks[] = { &loom, NULL };

TEST(it_is_known_by_its_library)
{
	assert_ptr_equal(gt_framework_of_library("/usr/lib/libloom.so.2"), &loom);
	assert_null(gt_framework_of_library("/opt/libloom.so/libother.so"));
}

TEST(its_table_classifies_the_threads_of_a_backtrace)
{
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	char text[] = "#0 pthread_cond_wait ()\n#1 loom::Weave ()\n#2 loom_run ()\n#3 main ()\n"
		      "#0 pthread_cond_wait ()\n#1 loom::Worker ()\n#2 start_thread ()\n";
	assert_true(gt_backtrace_parse(snapshot, text, "paste"));
	const struct gt_process *process = snapshot->processes->pdata[0];
	const struct gt_thread *caller = process->threads->pdata[0],
			       *worker = process->threads->pdata[1];
	assert_string_equal(gt_thread_entry_name(caller), "Weave");
	assert_int_equal(worker->wait, GT_WAIT_WORK);
	g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
	assert_string_equal(((struct gt_finding *)diagnosis->findings->pdata[0])->id,
			    "backtrace-step");
}

TEST(its_advice_follows_the_api_in_use)
{
	static const struct {
		const char *entry, *file, *advice;
	} cases[] = {
		{ "loom::Weave", "/site-packages/loom/hand.py", "Call shuttle()." },
		{ "loom::Weave", "/site-packages/loom/power.py", "Start the shuttle." },
		{ "Run", "/site-packages/loom/hand.py", "Run the step that fills it" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *records = g_strdup_printf(
			"{'type':'process','host':'h','pid':1,'watched_ns':2000000000}\n"
			"{'type':'thread','tid':1,'wait':'condition','entry':'%s','entry_depth':1,"
			"'python':[{'function':'f','file':'%s'}]}\n"
			"{'type':'step','outstanding':1,'caller':1,'caller_depth':20}\n"
			"{'type':'node','name':'n','op':'Op','state':'running','action':'take','"
			"resource':'q'}\n"
			"{'type':'resource','kind':'queue','name':'q'}\n",
			cases[i].entry, cases[i].file);
		g_autoptr(gt_snapshot) snapshot = make_snapshot(records);
		g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
		const struct gt_finding *finding = gt_at(diagnosis->findings, 0);
		assert_non_null(finding);
		assert_true(g_str_has_prefix(finding->advice, cases[i].advice));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_is_known_by_its_library),
		cmocka_unit_test(its_table_classifies_the_threads_of_a_backtrace),
		cmocka_unit_test(its_advice_follows_the_api_in_use),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
