/* 32-bit ARM files say what they were compiled for, in .ARM.attributes. */
#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/board/rules.h"
#include "symbolcheck/causes/contents.h"

/* From the addenda to the ABI for the Arm Architecture. */
enum {
	TAG_FILE = 1,
	TAG_CPU_RAW_NAME = 4,
	TAG_CPU_NAME = 5,
	TAG_CPU_ARCH = 6,
	TAG_FP_ARCH = 10,
	TAG_SIMD_ARCH = 12,
	TAG_COMPATIBILITY = 32,
	TAG_DIV_USE = 44,
	TAGS = 64,
	TAGS_START = 16, /**< After 'A', a length, "aeabi", TAG_FILE and another length. */
};

enum {
	SYMBOLS_SAMPLED = 2048
};

static unsigned read_number(const char **at, const char *end)
{
	unsigned value = 0;
	for (unsigned shift = 0; *at < end; shift += 7) {
		uint8_t byte = (uint8_t) * (*at)++;
		value |= shift < 28 ? (byte & 0x7fU) << shift : 0;
		if (byte < 0x80)
			break;
	}
	return value;
}

static void read_tags(const struct gt_dso *object, unsigned tags[TAGS])
{
	size_t size;
	const char *bytes = gt_dso_section_bytes(object, ".ARM.attributes", &size);
	if (size < TAGS_START || *bytes != 'A' || memcmp(bytes + 5, "aeabi\0\1", 7) != 0)
		return;
	uint32_t length;
	memcpy(&length, bytes + 12, sizeof length);
	const char *end = bytes + MIN(size, 11 + (uint64_t)length);
	for (const char *at = bytes + TAGS_START; at < end;) {
		unsigned tag = read_number(&at, end);
		bool is_text = tag == TAG_CPU_RAW_NAME || tag == TAG_CPU_NAME ||
			       (tag > TAG_COMPATIBILITY && tag % 2);
		unsigned value = is_text ? 0 : read_number(&at, end);
		if (is_text || tag == TAG_COMPATIBILITY)
			at += strnlen(at, (size_t)(end - at)) + 1;
		if (tag < TAGS)
			tags[tag] = value;
	}
}

/* v6T2 counts as 7: no board that runs Linux has Thumb-2 without the rest. */
static int architecture_of(unsigned tag)
{
	static const int versions[] = { 4, 4, 4, 5, 5, 5, 6, 6, 7, 6, 7, 6, 6, 7 };
	return tag < G_N_ELEMENTS(versions) ? versions[tag] : 8;
}

/*
 * A tag describes the newest code in a file, and a library may run that code only on processors
 * that support it.
 */
static bool may_choose_at_run_time(const struct gt_loaded_dso *file)
{
	return !file->object->is_program &&
	       (gt_dso_symbol_containing(file->object, "getauxval") ||
		GT_MATCHES(file->place.path, "*/neon/*", "*/vfp/*", "*v7l*", "*/libatomic.so*") ||
		gt_dso_section_contains(file->object, ".rodata", "/proc/cpuinfo") ||
		gt_dso_section_contains(file->object, ".rodata", "/proc/self/auxv"));
}

static bool is_mostly_thumb(const struct gt_dso *object)
{
	int balance = 0;
	GElf_Sym symbol;
	int count = (int)MIN(gt_dso_symbol_count(object), SYMBOLS_SAMPLED);
	for (int i = 0; i < count && gelf_getsym(object->symbols, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			balance += symbol.st_value & 1 ? 1 : -1;
	return balance > 0;
}

/* A distribution's library that queries the processor is trusted to act on the answer. */
static enum gt_severity severity_if_unsure(const struct gt_loaded_dso *file)
{
	return gt_loaded_dso_is_system_library(file) && may_choose_at_run_time(file)
		       ? GT_SEVERITY_NOTE
		       : GT_SEVERITY_WARNING;
}

static void need_feature(struct gt_board_report *report, const struct gt_loaded_dso *file,
			 const char *feature, const char *flag)
{
	const struct gt_board *board = report->board;
	if (!gt_board_has(board, feature))
		gt_board_report_add(
			report, GT_CHECK_PROCESSOR, feature, file->place.path,
			gt_finding_printf(
				"cpu-too-old", severity_if_unsure(file),
				g_strdup_printf("Try it with --smoke. If it dies of SIGILL, "
						"compile it with an `%s` that suits %s.",
						flag, board->name),
				"%s holds code for %s, which %s lacks. It may check before "
				"it uses that.",
				file->name, feature, board->name));
}

static void refuse_architecture(struct gt_board_report *report, const struct gt_loaded_dso *file,
				int needed)
{
	const struct gt_board *board = report->board;
	g_autofree char *subject = g_strdup_printf("armv%d", needed);
	bool is_certain = !may_choose_at_run_time(file) ||
			  (board->architecture < 7 && is_mostly_thumb(file->object));
	gt_board_report_add(
		report, GT_CHECK_PROCESSOR, subject, file->place.path,
		gt_finding_printf(
			"cpu-too-old", is_certain ? GT_SEVERITY_ERROR : severity_if_unsure(file),
			g_strdup_printf(
				"Use packages and a toolchain that are made for ARMv%d. `-march` "
				"is not enough if the toolchain's own libraries are newer.",
				board->architecture),
			"%s is compiled for ARMv%d, and %s is ARMv%d. %s", file->name, needed,
			board->name, board->architecture,
			is_certain ? "It will die of an illegal instruction."
				   : "It may check before it uses that code."));
}

void gt_board_check_arm_attributes(struct gt_board_report *report, const struct gt_loaded_dso *file)
{
	static const char *const units[] = {
		NULL, "vfp", "vfp", "vfpv3", "vfpv3", "vfpv4", "vfpv4"
	};
	unsigned tags[TAGS] = { 0 };
	read_tags(file->object, tags);
	if (architecture_of(tags[TAG_CPU_ARCH]) > report->board->architecture) {
		refuse_architecture(report, file, architecture_of(tags[TAG_CPU_ARCH]));
		return;
	}
	if (tags[TAG_FP_ARCH])
		need_feature(report, file, units[MIN(tags[TAG_FP_ARCH], G_N_ELEMENTS(units) - 1)],
			     "-mfpu");
	if (tags[TAG_SIMD_ARCH])
		need_feature(report, file, "neon", "-mfpu");
	if (tags[TAG_DIV_USE] == 2)
		need_feature(report, file, "idiva", "-mcpu");
}
