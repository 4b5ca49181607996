/* The list of mappings that /proc would have given for the process in a core. */
#include <inttypes.h>

#include "common/process/core.h"
#include "common/process/mapped_elf.h"

static bool read_dumped(void *core, uint64_t address, void *out, size_t size)
{
	return gt_core_copy(core, address, out, size) == size;
}

static void add_line(GString *maps, const struct gt_core_file *range, uint32_t flags, bool is_file)
{
	g_string_append_printf(maps, "%" PRIx64 "-%" PRIx64 " %c%c%cp %" PRIx64 " 0:0 %d %s\n",
			       range->start, range->end, flags & PF_R ? 'r' : '-',
			       flags & PF_W ? 'w' : '-', flags & PF_X ? 'x' : '-', range->offset,
			       is_file, range->path);
}

/* gcore does not list what it leaves out. The file's own headers tell which of that is code. */
static uint32_t flags_of(const struct gt_core *core, const struct gt_core_file *file,
			 const struct gt_mapped_elf *image)
{
	const struct gt_core_segment *dumped = gt_core_segment(core, file->start);
	if (dumped)
		return dumped->flags;
	for (unsigned i = 0; i < image->count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		uint64_t start = image->bias + segment->p_vaddr;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && start < file->end &&
		    start + segment->p_memsz > file->start)
			return PF_R | PF_X;
	}
	return PF_R;
}

/* The brk heap is the first run of anonymous memory past the program. */
static void find_heap(struct gt_target *target)
{
	struct gt_mapped_elf loaded;
	if (!target->program || !gt_mapped_elf_read(&target->peek, target->program->start, &loaded))
		return;
	for (unsigned i = 0; i < target->mappings->len; i++) {
		const struct gt_mapping *mapping =
			&g_array_index(target->mappings, struct gt_mapping, i);
		if (mapping->start < loaded.end)
			continue;
		if (!mapping->anonymous || (target->heap_end && mapping->start != target->heap_end))
			return;
		target->heap_start = target->heap_start ? target->heap_start : mapping->start;
		target->heap_end = mapping->end;
	}
}

struct gt_target *gt_core_target(const struct gt_core *core)
{
	const struct gt_peek peek = { read_dumped, (void *)core };
	g_autoptr(GString) maps = g_string_new(NULL);
	struct gt_mapped_elf image = { 0 };
	uint64_t listed_end = 0;
	for (unsigned files = 0, segments = 0;
	     files < core->files->len || segments < core->segments->len;) {
		const struct gt_core_file *file =
			files < core->files->len
				? &g_array_index(core->files, struct gt_core_file, files)
				: NULL;
		const struct gt_core_segment *segment =
			segments < core->segments->len
				? &g_array_index(core->segments, struct gt_core_segment, segments)
				: NULL;
		if (file && (!segment || file->start <= segment->start)) {
			if (file->offset == 0 && file->start >= image.end)
				gt_mapped_elf_read(&peek, file->start, &image);
			add_line(maps, file, flags_of(core, file, &image), true);
			listed_end = file->end;
			files++;
		} else if (segment) {
			struct gt_core_file range = { segment->start, segment->end, 0,
						      segment->start == core->vdso ? "[vdso]"
										   : "" };
			if (segment->start >= listed_end)
				add_line(maps, &range, segment->flags, false);
			segments++;
		}
	}
	struct gt_target *target = gt_target_from_maps(maps->str, GT_NATIVE);
	target->pid = core->pid;
	target->core = core;
	target->program = gt_target_image(target, core->program_headers);
	find_heap(target);
	return target;
}
