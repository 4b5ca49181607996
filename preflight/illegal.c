/* Naming the instruction that a program died of, and the feature that it needs. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "common/base/text.h"
#include "preflight/steps.h"
#include "symbolcheck/board/arm64/scan.h"

enum {
	TRAP = 0xb000 /**< UDF, with this plus the feature's row as its number. */
};

static bool plant_traps_in(const struct gt_preflight *preflight, const char *path, GError **error)
{
	g_autofree char *place = gt_rootfs_locate(preflight->root, path);
	g_autoptr(gt_dso) object = place ? gt_dso_open(place, path, NULL) : NULL;
	g_auto(gt_a64_scan) scan = { 0 };
	if (!object || !gt_a64_scan_run(&scan, object, preflight->report->board))
		return true;
	// All are chosen before any is written, since a trap makes its neighbours look like data.
	g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	for (unsigned i = 0; i < scan.sites->len; i++) {
		uint64_t site = g_array_index(scan.sites, uint64_t, i);
		if (GT_MATCHES(gt_feature_of_a64(gt_a64_at(&scan.code, site))->name, "aes", "pmull",
			       "sha[12]") &&
		    gt_a64_is_instruction(&scan.code, site))
			g_array_append_val(sites, site);
	}
	size_t size;
	off_t start = scan.code.bytes - gt_elf_bytes(object->file, &size);
	gt_autofd int fd = open(place, O_WRONLY | O_CLOEXEC);
	for (unsigned i = 0; i < sites->len; i++) {
		uint64_t site = g_array_index(sites, uint64_t, i);
		uint32_t trap = GUINT32_TO_LE(
			TRAP + (gt_feature_of_a64(gt_a64_at(&scan.code, site)) - gt_a64_features));
		if (pwrite(fd, &trap, sizeof trap, start + (off_t)(site - scan.code.start)) !=
		    sizeof trap)
			return gt_fail(error, GT_ERROR_IO, "cannot write to the copy of %s: %s",
				       path, g_strerror(errno));
	}
	return true;
}

bool gt_preflight_plant_traps(struct gt_preflight *preflight, GError **error)
{
	if (!preflight->root->image || !preflight->report->unchecked->len)
		return true;
	if (!gt_rootfs_make_private(preflight->root, error))
		return false;
	gt_each(char, path, preflight->report->unchecked)
		if (!plant_traps_in(preflight, path, error))
			return false;
	return true;
}

static const struct gt_feature *feature_of_trap(const struct gt_instruction *instruction)
{
	for (const struct gt_feature *row = gt_a64_features;
	     instruction->isa == GT_ISA_A64 && row->mask; row++)
		if (row->name && instruction->opcode == (uint32_t)(TRAP + (row - gt_a64_features)))
			return row;
	return NULL;
}

static struct gt_finding *excuse_emulator(const struct gt_preflight *preflight, const char *where,
					  const struct gt_feature *feature)
{
	g_autofree char *what = g_strdup_printf("what happens after %s", where);
	g_autofree char *why =
		g_strdup_printf("QEMU's model of the board lacks %s", feature->words);
	gt_gap_add(preflight->report->gaps, what, why,
		   "Use --this-board, or a profile whose processor is \"max\".");
	return gt_finding_printf("illegal-instruction", GT_SEVERITY_NOTE, NULL,
				 "%s stops under emulation, at an instruction that %s has.", where,
				 preflight->report->board->name);
}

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
	const struct gt_feature *trapped = feature_of_trap(&site->instruction);
	const struct gt_feature *feature =
		trapped ? trapped : look_up[site->instruction.isa](site->instruction.opcode);
	if (feature && site->instruction.isa == GT_ISA_A64 && preflight->root->image &&
	    gt_board_has(board, feature->name))
		return excuse_emulator(preflight, where, feature);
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
	if (trapped)
		gt_finding_add_evidence(
			finding,
			"It is of feature %s. QEMU would have run it, so it was made to trap.",
			trapped->name);
	else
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
