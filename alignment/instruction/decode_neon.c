/* VLD1 to VLD4 and VST1 to VST4, whose low 24 bits are the same in ARM and Thumb. */
#include "alignment/instruction/instruction.h"

/* Each of these returns the alignment that the hint asks for, or 0 without one. */

static unsigned decode_each_lane(uint32_t code, struct gt_structures *s)
{
	static const struct {
		uint8_t members, spacing, repeats;
	} types[16] = {
		{ 4, 1, 1 }, { 4, 2, 1 }, { 1, 1, 4 }, { 2, 2, 2 }, { 3, 1, 1 }, { 3, 2, 1 },
		{ 1, 1, 3 }, { 1, 1, 1 }, { 2, 1, 1 }, { 2, 2, 1 }, { 1, 1, 2 },
	};
	uint32_t type = gt_bits(code, 11, 8), hint = gt_bits(code, 5, 4);
	s->members = types[type].members;
	s->spacing = types[type].spacing;
	s->repeats = types[type].repeats;
	s->element_bytes = 1U << gt_bits(code, 7, 6);
	s->lane = GT_EACH_LANE;
	s->hint_bits = 0x30;
	return hint ? 4U << hint : 0;
}

static unsigned decode_one_lane(uint32_t code, struct gt_structures *s)
{
	int size = (int)gt_bits(code, 11, 10);
	s->element_bytes = 1U << size;
	s->lane = (int)gt_bits(code, 7, 5 + size);
	s->spacing = size > 0 && gt_bit(code, 4 + size) ? 2 : 1;
	s->hint_bits = size == 2 ? 0x30 : 0x10;
	if (!(code & s->hint_bits))
		return 0;
	return size == 2 && s->members == 4 ? 4U << gt_bits(code, 5, 4)
					    : s->members * s->element_bytes;
}

static unsigned decode_all_lanes(uint32_t code, struct gt_structures *s)
{
	uint32_t size = gt_bits(code, 7, 6), step = 1 + gt_bits(code, 5, 5);
	// The size that is left over stands for words that are aligned to 16 bytes.
	s->element_bytes = size == 3 ? 4 : 1U << size;
	s->hint_bits = size == 3 ? 0x50 : 0x10;
	s->lane = GT_ALL_LANES;
	s->spacing = step;
	s->repeats = s->members == 1 ? step : 1;
	if (!gt_bit(code, 4))
		return 0;
	return size == 2 && s->members == 4 ? 8 : s->members * s->element_bytes;
}

void gt_instruction_decode_neon(struct gt_instruction *instruction)
{
	uint32_t code = instruction->opcode, index = gt_bits(code, 3, 0);
	struct gt_structures s = { .first = gt_bits(code, 22, 22) << 4 | gt_bits(code, 15, 12),
				   .members = gt_bits(code, 9, 8) + 1,
				   .repeats = 1 };
	unsigned hint = !gt_bit(code, 23)	     ? decode_each_lane(code, &s)
			: gt_bits(code, 11, 10) == 3 ? decode_all_lanes(code, &s)
						     : decode_one_lane(code, &s);
	instruction->writes = !gt_bit(code, 21);
	if (!s.members || s.first + (s.members - 1) * s.spacing + s.repeats > 32 ||
	    (s.lane == GT_ALL_LANES && instruction->writes) || (hint & (hint - 1)))
		return;
	instruction->form = GT_FORM_NEON;
	instruction->structures = s;
	instruction->required = hint ? hint : 1;
	instruction->size = s.members * (s.lane == GT_EACH_LANE ? 8 * s.repeats : s.element_bytes);
	instruction->writes_back = index != GT_ARM_PC;
	if (index == GT_ARM_SP)
		instruction->advance = (int32_t)instruction->size;
	else if (index != GT_ARM_PC)
		instruction->index = (int)index;
}
