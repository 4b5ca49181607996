/* Filling in a site from the process that faulted: names, lines, stack and memory region. */
#ifndef GT_OBSERVE_H
#define GT_OBSERVE_H
#include "alignment/instruction/fault.h"
#include "alignment/survey.h"
#include "common/process/target.h"

struct gt_fault {
	struct gt_arm_cpu cpu;
	struct gt_instruction instruction;
	uint64_t address;
	int pid;
	const char *process;

	/** A copy from the stack pointer up, or NULL to read it from the target. */
	const uint8_t *stack;
	size_t stack_bytes;
};

static inline const struct gt_processor *gt_arm_cpu_processor(const struct gt_arm_cpu *cpu)
{
	return cpu->is_64_bit ? &gt_arm64 : &gt_arm;
}

/** Find or add the site of @p fault, which all processes share. NULL if there is no room. */
struct gt_site *gt_survey_observe(struct gt_survey *survey, struct gt_target *target,
				  const struct gt_fault *fault);

/** Note @p fault as where the run may have died of SIGILL. */
void gt_survey_observe_illegal(struct gt_survey *survey, struct gt_target *target,
			       const struct gt_fault *fault);

/** Set the site's region: the stack, heap, symbol or file that its address lies in. */
void gt_site_find_region(struct gt_site *site, struct gt_target *target);

/** Set the place's file and line from its offset. @p dwarf may be NULL. */
void gt_place_find_line(struct gt_place *place, Dwarf *dwarf);

#endif
