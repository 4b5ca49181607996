/* jemalloc is built for one page size, and refuses to work on a kernel with larger pages. */
#include "symbolcheck/board/arm64/code.h"
#include "symbolcheck/board/rules.h"

enum {
	BRANCH_REACH = 1024, /**< In instructions, from the comparison to the complaint. */
	BLOCK_REACH = 16,
	COMPARISON_REACH = 8,
};

/* The address of the complaint in the file's constants, or 0. */
static uint64_t find_complaint(const struct gt_dso *object)
{
	GElf_Shdr header;
	Elf_Scn *section = gt_elf_section(object->file, ".rodata", &header);
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	const char *text = GT_JEMALLOC_COMPLAINT "\n",
		   *found = data && data->d_buf
				    ? memmem(data->d_buf, data->d_size, text, strlen(text))
				    : NULL;
	return found ? header.sh_addr + (uint64_t)(found - (char *)data->d_buf) : 0;
}

/* The page size that is compared just before the branch at @p address, or 0. */
static uint64_t size_compared(const struct gt_a64_code *code, uint64_t address)
{
	for (int i = 1; i <= COMPARISON_REACH; i++) {
		uint32_t opcode = gt_a64_near(code, address, -i);
		uint64_t size = 0;
		if ((opcode & 0x7fc0001f) == 0x7140001f) // CMP with a constant, shifted by 12
			size = (uint64_t)(opcode >> 10 & 0xfff) << 12;
		else if ((opcode & 0x7fe00000) == 0x52800000) // MOV of the size plus one
			size = (opcode >> 5 & 0xffff) ^ 1;
		else if ((opcode & 0x7fffffe0) == 0x72a00020) // MOVK, for 65537
			size = 1 << 16;
		if (size >= 4096 && !(size & (size - 1)))
			return size;
	}
	return 0;
}

/* The test is the nearest B.cond that jumps, or falls through, to the code at @p complaint. */
static uint64_t size_that_guards(const struct gt_a64_code *code, uint64_t complaint)
{
	for (int distance = 1; distance < 2 * BRANCH_REACH; distance++) {
		int64_t count = distance % 2 ? -(distance + 1) / 2 : distance / 2;
		uint64_t at = complaint + (uint64_t)(count * GT_A64_BYTES), target = 0,
			 reach = (uint64_t)BLOCK_REACH * GT_A64_BYTES;
		if (gt_a64_at(code, at) >> 24 != 0x54)
			continue;
		gt_a64_flow_at(code, at, &target);
		uint64_t size = complaint - target < reach || complaint - at < reach
					? size_compared(code, at)
					: 0;
		if (size)
			return size;
	}
	return 0;
}

static uint64_t built_page_size(struct gt_dso *object, uint64_t complaint)
{
	struct gt_a64_code code;
	if (object->machine.processor != EM_AARCH64 || !gt_a64_code_open(object, &code))
		return 0;
	uint32_t add = 0x91000000 | (uint32_t)(complaint & 0xfff) << 10;
	uint64_t size = 0;
	for (uint64_t at = code.start; !size && at < code.end; at += GT_A64_BYTES)
		if ((gt_a64_at(&code, at) & 0xfffffc00) == add &&
		    gt_a64_address_formed(&code, at) == complaint)
			size = size_that_guards(&code, at);
	return size;
}

struct gt_finding *gt_board_explain_allocator(const struct gt_board_report *report,
					      const char *name, enum gt_severity severity)
{
	g_autofree char *pages = gt_board_report_pages(report);
	return gt_finding_printf(
		"page-size", severity,
		g_strdup("Install a later release, or build its jemalloc with `--with-lg-page=16` "
			 "(for "
			 "Rust, JEMALLOC_SYS_WITH_LG_PAGE=16). Or boot a kernel with 4 KiB pages: "
			 "on a "
			 "Raspberry Pi 5, put `kernel=kernel8.img` in config.txt."),
		"%s %s: its jemalloc %s built for less than %s.", name,
		severity == GT_SEVERITY_ERROR ? "will abort" : "may abort",
		severity == GT_SEVERITY_ERROR ? "is" : "may be", pages);
}

void gt_board_check_allocator(struct gt_board_report *report, const struct gt_loaded_dso *file)
{
	uint64_t complaint = report->page_size > 4096 ? find_complaint(file->object) : 0;
	uint64_t size = complaint ? built_page_size(file->object, complaint) : 0;
	if (!complaint || size >= (uint64_t)report->page_size)
		return;
	struct gt_finding *finding = gt_board_explain_allocator(
		report, file->name, size ? GT_SEVERITY_ERROR : GT_SEVERITY_WARNING);
	if (size)
		gt_finding_add_evidence(finding, "With pages above %d KiB it says \"%s\".",
					(int)(size >> 10), GT_JEMALLOC_COMPLAINT);
	else
		gt_finding_add_evidence(
			finding, "The size that it is built for could not be read from its code.");
	gt_board_report_add(report, GT_CHECK_PAGES, "jemalloc", file->place.path, finding);
}
