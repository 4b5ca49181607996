#include "alignment/selftest.h"

#include <string.h>
#include <sys/utsname.h>

#include "alignment/kernel_mode.h"
#include "common/process/arch.h"
#include "ui/aligntrap/commands.h"

static char *signal_name(const struct gt_selftest_case *probe)
{
	return probe->signal ? g_strconcat("SIG", sigabbrev_np(probe->signal), NULL) : NULL;
}

static json_t *as_json(const GArray *probes, const char *machine)
{
	g_autoptr(GPtrArray) gaps = g_ptr_array_new();
	json_t *report = gt_report_json("aligntrap-selftest", NULL, gaps), *all = json_array();
	for (unsigned i = 0; i < probes->len; i++) {
		const struct gt_selftest_case *probe =
			&g_array_index(probes, struct gt_selftest_case, i);
		g_autofree char *signal = signal_name(probe);
		json_array_append_new(all, json_pack("{ss ss si ss ss*}", "kind", probe->kind,
						     "instruction", probe->instruction,
						     "misalignment", probe->misalignment, "result",
						     gt_selftest_result_name(probe->result),
						     "signal", signal));
	}
	gt_json_put(report, "machine", gt_json_text(machine));
	gt_json_put(report, "kernel_mode", gt_json_number(gt_alignment_state_read().mode));
	gt_json_put(report, "probes", all);
	return report;
}

static void as_text(struct gt_page *page, const GArray *probes, const char *machine)
{
	static const char *const phrases[] = { "passes", "is fixed by the kernel, slowly",
					       "loads the wrong bytes",
					       "traps: ", "is not on this processor" };
	unsigned counts[G_N_ELEMENTS(phrases)] = { 0 };
	g_autoptr(GPtrArray) rows = gt_page_rows_new();
	for (unsigned i = 0; i < probes->len; i++) {
		const struct gt_selftest_case *probe =
			&g_array_index(probes, struct gt_selftest_case, i);
		g_autofree char *signal = signal_name(probe);
		counts[probe->result]++;
		g_ptr_array_add(rows, GT_ROW(g_strdup(probe->instruction),
					     g_strdup_printf("off by %u", probe->misalignment),
					     g_strconcat(phrases[probe->result], signal, NULL)));
	}
	gt_page_line(page, GT_BOLD,
		     "Of %u kinds of unaligned access, this %s machine traps %u, fixes %u and lets "
		     "%u pass.",
		     probes->len, machine, counts[GT_SELFTEST_TRAPS], counts[GT_SELFTEST_FIXED],
		     counts[GT_SELFTEST_PASSES] + counts[GT_SELFTEST_WRONG]);
	gt_page_end_line(page);
	gt_page_table(page, "  ", rows);
	int mode = gt_alignment_state_read().mode;
	if (mode == GT_ABSENT && gt_arch_is_arm())
		return;
	gt_page_end_line(page);
	if (mode != GT_ABSENT)
		gt_page_put(page, GT_PLAIN, "/proc/cpu/alignment is in mode %d.", mode);
	else
		gt_page_put(page, GT_PLAIN,
			    "That says nothing of ARM. Build with UBSan "
			    "(-fsanitize=alignment), or use --root IMAGE.");
	gt_page_end_line(page);
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_auto(gt_cli) cli = { 0 };
	if (!gt_cli_parse(command, words, &cli))
		return cli.status;
	if (cli.operands[0])
		return gt_usage_error(command, "selftest takes no operand");
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) probes = gt_selftest_run(&error);
	if (!probes)
		return gt_print_error(error);
	struct utsname system;
	uname(&system);
	if (cli.json)
		return gt_print_json(as_json(probes, system.machine), GT_EXIT_FINE);
	g_auto(gt_page) page;
	gt_page_init(&page);
	as_text(&page, probes, system.machine);
	return gt_print_text(page.text->str, GT_EXIT_FINE);
}

const struct gt_command gt_command_selftest = {
	"selftest", "", "Show which unaligned accesses this machine traps, fixes or lets pass.", run
};
