#include "symbolcheck/board/rules.h"

/*
 * Each segment's offset and address must agree modulo the page size, and no two may share a page.
 */
static bool fits_page_size(const struct gt_dso *object, uint64_t page)
{
	GElf_Phdr segment;
	uint64_t end = 0;
	for (int i = 0; gelf_getphdr(object->file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		bool shares_page =
			end && segment.p_align < page && (end - 1) / page == segment.p_vaddr / page;
		if ((segment.p_vaddr - segment.p_offset) % page || shares_page)
			return false;
		end = segment.p_vaddr + segment.p_memsz;
	}
	return true;
}

void gt_board_check_pages(struct gt_board_report *report, const struct gt_loaded_dso *file)
{
	if (fits_page_size(file->object, (uint64_t)report->page_size))
		return;
	g_autofree char *pages = gt_board_report_pages(report);
	gt_board_report_add(
		report, GT_CHECK_PAGES, "", file->place.path,
		gt_finding_printf("page-size", GT_SEVERITY_ERROR,
				  g_strdup("Link it with `-Wl,-z,max-page-size=65536`, or "
					   "boot a kernel with 4 KiB pages."),
				  "%s is laid out for less than %s, "
				  "so it cannot be mapped.",
				  file->name, pages));
}
