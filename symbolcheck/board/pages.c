#include "symbolcheck/board/rules.h"

/* Each segment must lie in the file as in memory, and have its pages to itself. */
static bool suits(const struct gt_object *object, uint64_t page)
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

void gt_check_pages(struct gt_preflight *preflight, const struct gt_loaded *file)
{
	const struct gt_board *board = preflight->board;
	if (suits(file->object, (uint64_t)board->page_size))
		return;
	gt_preflight_add(
		preflight, GT_CHECK_PAGES, "", file->place.path,
		gt_finding_printf("page-size", GT_SEVERITY_ERROR,
				  g_strdup("Link it with `-Wl,-z,max-page-size=65536`, or "
					   "boot a kernel with 4 KiB pages."),
				  "%s is laid out for smaller pages than the %d KiB of %s, "
				  "so it cannot be mapped.",
				  file->name, board->page_size >> 10, board->name));
}
