#include "alignment/observe.h"

#include <inttypes.h>

#include "alignment/instruction/rewrite.h"
#include "alignment/limits.h"
#include "common/process/names.h"
#include "common/process/unwind.h"

void gt_place_find_line(struct gt_place *place, Dwarf *dwarf)
{
	// Clang writes no index of addresses, so ask each unit.
	Dwarf_Die unit;
	for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
		Dwarf_Line *line = dwarf_haspc(&unit, place->offset) > 0
					   ? dwarf_getsrc_die(&unit, place->offset)
					   : NULL;
		if (line && dwarf_lineno(line, &place->line) == 0) {
			place->file = g_strdup(dwarf_linesrc(line, NULL, NULL));
			return;
		}
	}
}

void gt_site_find_region(struct gt_site *site, struct gt_target *target)
{
	const struct gt_mapping *mapping = gt_target_mapping(target, site->address);
	struct gt_extent symbol;
	if (!mapping)
		return;
	site->region_is_guess = false;
	if (gt_names_extent(target, site->address, &symbol)) {
		site->region = GT_REGION_SYMBOL;
		site->region_name = gt_names_global(target, site->address);
		site->region_offset = site->address - symbol.start;
	} else if (g_str_has_prefix(mapping->name, "[stack") ||
		   (mapping == gt_target_mapping(target, site->sp) &&
		    site->address >= site->sp - 256 && site->address < site->sp + (8 << 20))) {
		site->region = GT_REGION_STACK;
	} else if (*mapping->name == '/') {
		site->region = GT_REGION_FILE;
		site->region_name = g_strdup(mapping->name);
		site->region_offset = mapping->offset + site->address - mapping->start;
	} else {
		site->region = GT_REGION_HEAP;
		site->region_is_guess = !g_str_equal(mapping->name, "[heap]");
	}
}

static void add_place(struct gt_site *site, struct gt_target *target,
		      const struct gt_sample_frame *frame)
{
	struct gt_image *image = gt_target_image(target, frame->pc);
	struct gt_place *place = gt_site_add_place(site);
	Dwarf *dwarf = gt_image_dwarf(target, image);
	place->module = image ? g_strdup(image->path) : NULL;
	place->offset = frame->pc - (!image ? 0 : image->elf ? image->bias : image->start);
	place->function = g_strdup(frame->function);
	place->inferred = frame->inferred;
	gt_place_find_line(place, dwarf);
}

static void find_stack(struct gt_site *site, struct gt_target *target, const struct gt_fault *fault)
{
	const struct gt_processor *processor = target->processor;
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct gt_sample_frame));
	struct gt_sample sample = { .stack_start = site->sp,
				    .stack = g_memdup2(fault->stack, fault->stack_bytes),
				    .stack_bytes = fault->stack_bytes,
				    .word_bytes = processor->word,
				    .frames = frames };
	for (int number = 0; number < processor->pc; number++)
		gt_register_set(&sample.registers, number, fault->cpu.r[number]);
	gt_register_set(&sample.registers, processor->pc, site->pc);
	if (!fault->stack)
		gt_sample_copy_stack(&sample, target);
	struct gt_unwinder *unwinder = gt_unwinder_new(target);
	gt_unwind(unwinder, &sample);
	gt_unwinder_free(unwinder);
	g_free(sample.stack);

	site->stack_is_cut = !sample.complete || frames->len > GT_MAX_SITE_FRAMES;
	if (!frames->len)
		g_array_append_val(frames, (struct gt_sample_frame){ .pc = site->pc });
	g_array_set_size(frames, MIN(frames->len, GT_MAX_SITE_FRAMES));
	g_autoptr(GPtrArray) samples = g_ptr_array_new();
	g_autoptr(GStringChunk) names = g_string_chunk_new(1024);
	g_ptr_array_add(samples, &sample);
	gt_names_resolve(target, samples, names);
	for (int i = 0; i < (int)frames->len; i++)
		add_place(site, target, gt_sample_frame(&sample, i));
}

static void describe(struct gt_site *site, struct gt_target *target, const struct gt_fault *fault)
{
	site->instruction = fault->instruction;
	site->knows_direction = fault->instruction.form != GT_FORM_UNKNOWN;
	site->pc = fault->cpu.pc;
	site->sp = gt_arm_cpu_sp(&fault->cpu);
	site->address = fault->address;
	site->pid = fault->pid;
	site->process = g_strdup(fault->process);
	find_stack(site, target, fault);
	gt_site_find_region(site, target);
}

struct gt_site *gt_survey_observe(struct gt_survey *survey, struct gt_target *target,
				  const struct gt_fault *fault)
{
	const struct gt_image *image = gt_target_image(target, fault->cpu.pc);
	g_autofree char *key = g_strdup_printf("%s %" PRIx64 " %x", image ? image->path : "",
					       fault->cpu.pc - (image ? image->start : 0),
					       gt_rewrite_invariant(&fault->instruction));
	struct gt_site *site = gt_survey_site(survey, key);
	if (site && !site->stack->len)
		describe(site, target, fault);
	return site;
}

void gt_survey_observe_illegal(struct gt_survey *survey, struct gt_target *target,
			       const struct gt_fault *fault)
{
	gt_site_free(survey->illegal);
	survey->illegal = gt_site_new();
	describe(survey->illegal, target, fault);
}
