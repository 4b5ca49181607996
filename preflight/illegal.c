/* Naming the instruction that a program died of, and the feature that it needs. */
#include <inttypes.h>

#include "common/base/text.h"
#include "preflight/steps.h"
#include "symbolcheck/board/features.h"

struct gt_finding *gt_preflight_explain_illegal(const struct gt_preflight *preflight,
						const struct gt_site *site)
{
	static const struct gt_feature *(*const look_up[])(uint32_t) = {
		[GT_ISA_ARM] = gt_feature_of_arm,
		[GT_ISA_THUMB] = gt_feature_of_thumb,
		[GT_ISA_A64] = gt_feature_of_a64,
	};
	const struct gt_board *board = preflight->report->board;
	const struct gt_place *place = gt_site_place(site);
	const char *module =
		place && place->module ? gt_text_basename(place->module) : "generated code";
	g_autofree char *where = place && place->function
					 ? g_strdup_printf("%s in %s", place->function, module)
					 : g_strdup_printf("%s at %#" PRIx64, module,
							   place ? place->offset : site->pc);
	const struct gt_feature *feature = look_up[site->instruction.isa](site->instruction.opcode);
	g_autofree char *flag = gt_board_compiler_flag(board, site->instruction.isa == GT_ISA_A64);
	struct gt_finding *finding =
		feature ? gt_finding_printf(
				  "cpu-too-old", GT_SEVERITY_ERROR,
				  g_strdup_printf("Compile %s with `%s`, or get a build for that "
						  "processor.",
						  module, flag),
				  "%s dies of an illegal instruction: it needs %s, which %s lacks.",
				  where, feature->words, board->name)
			: gt_finding_printf(
				  "illegal-instruction", GT_SEVERITY_ERROR,
				  g_strdup("Disassemble it there. It may be a trap that the "
					   "compiler put on a path that must not be taken."),
				  "%s dies of an illegal instruction.", where);
	gt_finding_add_evidence(finding, "The opcode is %08" PRIx32 "%s%s.",
				site->instruction.opcode, feature ? ", of feature " : "",
				feature ? feature->name : "");
	return finding;
}

struct gt_finding *gt_preflight_find_illegal(struct gt_preflight *preflight, const char *plugin)
{
	const struct gt_installation *installation = preflight->runtime->installation;
	g_auto(GStrv) environment = g_strdupv(installation->environment);
	g_autofree char *code = g_strdup_printf(
		"import ctypes, sys, %s\n[ctypes.CDLL(path) for path in sys.argv[1:]]",
		installation->framework ? installation->framework->module : "os");
	char *python[] = { installation->program, "-c", code, (char *)plugin, NULL },
	     *native[] = { "env", "--version", NULL };
	if (!installation->is_python) {
		const struct gt_installation_library *library = gt_at(installation->libraries, 0);
		g_autofree char *preload =
			g_strjoin(":", library ? library->path : "", plugin, NULL);
		environment = g_environ_setenv(environment, "LD_PRELOAD", preload, TRUE);
	}
	preflight->options->on_step("Looking for the illegal instruction");
	g_autoptr(gt_survey) survey = gt_preflight_run_in_image(
		preflight, installation->is_python ? python : native, environment, NULL);
	return survey && survey->illegal ? gt_preflight_explain_illegal(preflight, survey->illegal)
					 : NULL;
}
