/* arm64 files do not say what they were compiled for, so their code is searched. */
#include <inttypes.h>

#include "common/base/text.h"
#include "common/elf/demangle.h"
#include "symbolcheck/board/arm64/paths.h"
#include "symbolcheck/board/rules.h"
#include "symbolcheck/causes/contents.h"

enum {
	FEATURES_NAMED = 12,
	STARTS_PER_RELEASE = 1024,
	EXPORTS_FOLLOWED = 4096, /**< Of later ones, only their own bodies are looked at. */
};

struct subject {
	struct gt_board_report *report;
	const struct gt_loaded_dso *file;
	const struct gt_a64_scan *scan;
	GPtrArray *names;    /**< Of the features that it uses and the board lacks. */
	uint64_t first_site; /**< Of an atomic instruction if there is one. */
};

static const struct gt_feature *feature_at(const struct gt_a64_scan *scan, uint64_t site)
{
	return gt_feature_of_a64(gt_a64_at(&scan->code, site));
}

/* A compiler puts these in ordinary code, where no check of the processor chooses between ways. */
static bool is_atomic(const struct gt_feature *feature)
{
	return GT_MATCHES(feature->name, "atomics", "*lrcpc");
}

static void list_features(struct subject *subject)
{
	const struct gt_a64_scan *scan = subject->scan;
	uint64_t confirmed = 0;
	for (unsigned i = 0; i < scan->sites->len; i++) {
		uint64_t site = g_array_index(scan->sites, uint64_t, i);
		const struct gt_feature *feature = feature_at(scan, site);
		uint64_t row = UINT64_C(1) << (feature - gt_a64_features);
		if (confirmed & row || !gt_a64_is_instruction(&scan->code, site))
			continue;
		confirmed |= row;
		gt_text_add_once(subject->names, feature->name);
		if (!subject->first_site ||
		    (is_atomic(feature) &&
		     !g_str_equal(feature_at(scan, subject->first_site)->name, "atomics")))
			subject->first_site = site;
	}
}

static void add(const struct subject *subject, uint64_t site, struct gt_finding *finding)
{
	const struct gt_feature *feature = feature_at(subject->scan, site);
	g_autofree char *names = gt_text_list(subject->names, FEATURES_NAMED);
	gt_finding_add_evidence(finding,
				"The opcode at %#" PRIx64 " is %08" PRIx32 ", of feature %s.", site,
				gt_a64_at(&subject->scan->code, site), feature->name);
	if (subject->names->len > 1)
		gt_finding_add_evidence(finding, "Of what the board lacks, it has code for %s.",
					names);
	gt_board_report_add(subject->report, GT_CHECK_PROCESSOR,
			    finding->severity == GT_SEVERITY_NOTE ? "checked" : feature->name,
			    subject->file->place.path, finding);
}

static bool refuse_if_certain(const struct subject *subject)
{
	const struct gt_board *board = subject->report->board;
	g_autoptr(GArray) starts = gt_a64_starts(&subject->scan->code, subject->file->name);
	g_autoptr(gt_a64_paths) paths = gt_a64_paths_new(subject->scan);
	for (unsigned i = 0; i < starts->len; i++) {
		const struct gt_a64_function *start =
			&g_array_index(starts, struct gt_a64_function, i);
		uint64_t site = gt_a64_paths_fatal_site(paths, start->address);
		if (i % STARTS_PER_RELEASE == 0)
			gt_dso_release_pages(subject->file->object);
		if (!site)
			continue;
		g_autofree char *flag = gt_board_compiler_flag(board, true);
		add(subject, site,
		    gt_finding_printf(
			    "cpu-too-old", GT_SEVERITY_ERROR,
			    g_strdup_printf(
				    "Install another release of %s, or compile it with `%s`.",
				    subject->file->name, flag),
			    "%s will die of an illegal instruction: %s always needs %s, which %s "
			    "lacks.",
			    subject->file->name, start->name,
			    feature_at(subject->scan, site)->words, board->name));
		return true;
	}
	return false;
}

static bool asks_about_processor(const struct subject *subject)
{
	struct gt_dso *object = subject->file->object;
	if (subject->scan->reads_features || gt_a64_has_resolver(object))
		return true;
	const GArray *references = gt_dso_imports(object)->references;
	for (unsigned i = 0; references && i < references->len; i++)
		if (GT_MATCHES(g_array_index(references, struct gt_reference, i).name,
			       "*[cC][pP][uU]*[fF]lags*", "*[cC][pP][uU]*[fF]eature*",
			       "*[cC][pP][uU]*[iI]nfo*", "*[cC][pP][uU]*[cC]aps*", "*hwcap*",
			       "*armcap*", "*HardwareSupport*", "*ChosenTarget*"))
			return true;
	// Go's runtime reads the features at its start. The vector math library has functions that
	// only a caller with SVE can name.
	GElf_Shdr header;
	return gt_elf_section(object->file, ".noptrdata", &header) ||
	       gt_dso_symbol_containing(object, "_ZGVs") ||
	       gt_dso_section_contains(object, ".rodata", "/proc/cpuinfo") ||
	       gt_dso_section_contains(object, ".rodata", "/proc/self/auxv");
}

/* Without a call or a global variable, code cannot have learned what the processor has. */
static bool may_check_between(const struct gt_a64_code *code, uint64_t from, uint64_t to)
{
	for (uint64_t at = from, target; at < to; at += GT_A64_BYTES) {
		enum gt_a64_flow flow = gt_a64_flow_at(code, at, &target);
		uint32_t opcode = gt_a64_at(code, at);
		bool is_adrp = (opcode & 0x9f000000) == 0x90000000, is_mrs = opcode >> 20 == 0xd53;
		if (flow == GT_A64_CALLS || flow == GT_A64_CALLS_POINTER || is_adrp || is_mrs)
			return true;
	}
	return false;
}

/*
 * An exported function that checks nothing, and that the file does not refer to by name, leaves the
 * check to callers that we do not see. Returns its name and sets @p site, or returns NULL.
 */
static const char *find_unchecked_export(const struct subject *subject, uint64_t *site)
{
	const struct gt_a64_code *code = &subject->scan->code;
	struct gt_dso *object = subject->file->object;
	g_autoptr(GByteArray) is_used = gt_a64_symbols_used(object);
	g_autoptr(gt_a64_paths) paths = gt_a64_paths_new(subject->scan);
	GElf_Sym symbol;
	for (unsigned i = 0; i < is_used->len && gelf_getsym(object->symbols, (int)i, &symbol);
	     i++) {
		if (is_used->data[i] || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    symbol.st_shndx == SHN_UNDEF)
			continue;
		*site = gt_a64_scan_next(subject->scan, symbol.st_value);
		if (*site - symbol.st_value >= symbol.st_size ||
		    may_check_between(code, symbol.st_value, *site) ||
		    !gt_a64_is_instruction(code, *site))
			*site = i < EXPORTS_FOLLOWED
					? gt_a64_paths_fatal_site(paths, symbol.st_value)
					: 0;
		const char *name = *site ? gt_dso_string(object, symbol.st_name) : NULL;
		// OpenBLAS, OpenSSL and video codecs export their own parts for each processor,
		// named after it.
		if (name &&
		    !GT_MATCHES(name, "*_ARMV[89]*", "*_A64FX", "*_NEOVERSE*", "*_THUNDERX*",
				"_armv8_*", "*_sve", "*_sve2", "*_neon_dotprod", "*_neon_i8mm"))
			return name;
	}
	return NULL;
}

static void warn(const struct subject *subject, uint64_t site, const char *doubt)
{
	const struct gt_board *board = subject->report->board;
	g_autofree char *flag = gt_board_compiler_flag(board, true);
	add(subject, site,
	    gt_finding_printf(
		    "cpu-too-old", GT_SEVERITY_WARNING,
		    g_strdup_printf("Run your own work on it with --smoke. If that dies of "
				    "SIGILL, get a build for %s, or compile it with `%s`.",
				    board->name, flag),
		    "%s may die of an illegal instruction: it uses %s, which %s lacks, %s.",
		    subject->file->name, feature_at(subject->scan, site)->words, board->name,
		    doubt));
}

static void judge_if_uncertain(const struct subject *subject, bool asks)
{
	if (!asks) {
		warn(subject, subject->first_site, "and never asks about the processor");
		return;
	}
	// A distribution's library that asks is trusted to act on the answer.
	if (gt_loaded_dso_is_system_library(subject->file))
		return;
	if (is_atomic(feature_at(subject->scan, subject->first_site))) {
		warn(subject, subject->first_site, "with nothing beside it to fall back on");
		return;
	}
	uint64_t site;
	const char *function = find_unchecked_export(subject, &site);
	if (function) {
		g_autofree char *plain = gt_demangle_short(function);
		g_autofree char *doubt =
			g_strdup_printf("in %.200s, which leaves the check to its callers", plain);
		warn(subject, site, doubt);
		return;
	}
	add(subject, subject->first_site,
	    gt_finding_printf(
		    "cpu-too-old", GT_SEVERITY_NOTE, NULL,
		    "%s has code for newer processors than that of %s. It asks about the "
		    "processor, and neither starts with that code nor exports it unchecked.",
		    subject->file->name, subject->report->board->name));
}

void gt_board_check_extensions(struct gt_board_report *report, const struct gt_loaded_dso *file)
{
	// The loader takes a library from these directories only if the processor suits it.
	if (GT_MATCHES(file->place.path, "*/glibc-hwcaps/*", "*-linux-gnu/atomics/*"))
		return;
	g_auto(gt_a64_scan) scan = { 0 };
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	struct subject subject = { report, file, &scan, names, 0 };
	if (gt_a64_scan_run(&scan, file->object, report->board))
		list_features(&subject);
	if (!names->len)
		return;
	gt_dso_release_pages(file->object);
	bool asks = asks_about_processor(&subject), is_refused = refuse_if_certain(&subject);
	gt_dso_release_pages(file->object);
	if (!asks || is_refused)
		g_ptr_array_add(report->unchecked, g_strdup(file->place.path));
	if (!is_refused)
		judge_if_uncertain(&subject, asks);
}
