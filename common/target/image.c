/* Finding the very file that a target loaded. A wrong one gives plausible, false stacks. */
#include <inttypes.h>
#include <string.h>

#include "common/target/target.h"

/* Holds the program headers and, in practice, the build id. */
enum {
	IDENTIFYING_BYTES = 4096
};

static struct gt_elf *open_if_same(struct gt_target *target, const struct gt_image *image,
				   const char *path)
{
	struct gt_elf *file = gt_elf_open(path, NULL);
	size_t size = 0;
	const uint8_t *bytes = file ? gt_elf_bytes(file, &size) : NULL;
	GElf_Phdr first;
	uint8_t loaded[IDENTIFYING_BYTES];
	if (bytes && gt_elf_segment(file, PT_LOAD, &first)) {
		size = MIN(MIN(size, first.p_filesz), sizeof loaded);
		if (gt_target_read(target, image->start, loaded, size) &&
		    memcmp(loaded, bytes, size) == 0)
			return file;
	}
	gt_elf_free(file);
	return NULL;
}

static struct gt_elf *open_file(struct gt_target *target, const struct gt_image *image)
{
	if (!target->pid)
		return image->inode ? gt_elf_open(image->path, NULL) : NULL;
	if (!image->inode) { // the vDSO
		size_t size = image->end - image->start;
		void *copy = g_malloc0(size);
		gt_target_read(target, image->start, copy, size);
		return gt_elf_from_memory(copy, size);
	}
	// map_files survives deletion and upgrades, but only the privileged may follow it.
	g_autofree char *mapped = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
						  target->live_tid, image->start, image->first_end);
	g_autofree char *rooted = g_strdup_printf("/proc/%d/root%s", target->live_tid, image->path);
	struct gt_elf *file = open_if_same(target, image, mapped);
	return file ? file : open_if_same(target, image, rooted);
}

struct gt_elf *gt_image_elf(struct gt_target *target, struct gt_image *image)
{
	if (!image)
		return NULL;
	if (!image->opened) {
		image->opened = true;
		image->elf = open_file(target, image);
		GElf_Phdr first;
		if (image->elf && gt_elf_segment(image->elf, PT_LOAD, &first))
			image->bias = image->start - (first.p_vaddr - first.p_offset);
	}
	return image->elf;
}

Dwarf *gt_image_dwarf(struct gt_target *target, struct gt_image *image)
{
	if (!gt_image_elf(target, image))
		return NULL;
	if (!image->dwarf_opened)
		image->dwarf = dwarf_begin_elf(image->elf->elf, DWARF_C_READ, NULL);
	image->dwarf_opened = true;
	return image->dwarf;
}
