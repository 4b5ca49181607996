/* arm64 files do not say what they were compiled for, so LSE atomics are looked for in the code. */
#include <stdlib.h>
#include <string.h>

#include "symbolcheck/board/features.h"
#include "symbolcheck/board/rules.h"

enum {
	BYTES_PER_RELEASE = 16 << 20
};

static bool is_load_exclusive(uint32_t opcode)
{
	return (opcode & 0x3fff7c00) == 0x085f7c00;
}

static bool is_lse(uint32_t opcode)
{
	bool may_be = (opcode & 0x3f200c00) == 0x38200000 || (opcode & 0x3f207c00) == 0x08207c00;
	const struct gt_feature *feature = may_be ? gt_feature_of_a64(opcode) : NULL;
	return feature && g_str_equal(feature->name, "atomics");
}

/* Data tables inside .text have no unwind rules, which tells them from instructions. */
static bool is_code(const struct gt_dso *object, uint64_t address)
{
	Dwarf_Frame *frame = gt_elf_unwind_rules(object->file, address);
	bool has_rules = frame;
	free(frame);
	return has_rules;
}

/*
 * Returns the address of an LSE instruction, or 0. A file that also has exclusive loads is taken to
 * check the processor and fall back on those, and gives 0.
 */
static uint64_t find_unguarded(const struct gt_dso *object)
{
	GElf_Shdr header;
	Elf_Scn *section = gt_elf_section(object->file, ".text", &header);
	Elf_Data *text = section ? elf_rawdata(section, NULL) : NULL;
	uint64_t found = 0;
	// Backwards, since the linker puts libgcc's guarded helpers last.
	for (size_t at = text && text->d_buf ? text->d_size / 4 * 4 : 0; at > 0;) {
		uint32_t opcode;
		memcpy(&opcode, (char *)text->d_buf + (at -= sizeof opcode), sizeof opcode);
		if (is_load_exclusive(opcode))
			return 0;
		if (!found && is_lse(opcode) && is_code(object, header.sh_addr + at))
			found = header.sh_addr + at;
		if (at % BYTES_PER_RELEASE == 0)
			gt_dso_release_pages(object);
	}
	return found;
}

void gt_board_check_atomics(struct gt_board_report *report, const struct gt_loaded_dso *file)
{
	const struct gt_board *board = report->board;
	uint64_t address = gt_board_has(board, "atomics") ? 0 : find_unguarded(file->object);
	if (!address)
		return;
	struct gt_finding *finding = gt_finding_printf(
		"cpu-too-old", GT_SEVERITY_WARNING,
		g_strdup("Compile it with `-march=armv8-a`. To be sure of it, run it with --run "
			 "and --smoke."),
		"%s uses LSE atomics (ARMv8.1), which %s lacks, and has nothing to fall back on.",
		file->name, board->name);
	gt_finding_add_evidence(finding, "One is at %#" G_GINT64_MODIFIER "x.", address);
	gt_board_report_add(report, GT_CHECK_PROCESSOR, "atomics", file->place.path, finding);
}
