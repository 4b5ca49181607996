/* The ARM and Thumb encodings. Where the two agree, one function decodes both. */
#include "alignment/instruction/instruction.h"

enum {
	UNCONDITIONAL = 15,
	LONGEST_THUMB = 0xffff,
	FIRST_OF_TWO_HALFWORDS = 0xe800,
};

static void set_form(struct gt_instruction *in, enum gt_form form, unsigned required, unsigned size)
{
	in->form = form;
	in->required = required;
	in->size = size;
}

/* Bit 23 says whether the offset is added or subtracted, and bit 24 whether before the access. */
static void set_indexing(struct gt_instruction *in, uint32_t distance)
{
	in->advance = gt_bit(in->opcode, 23) ? (int32_t)distance : -(int32_t)distance;
	in->offset = gt_bit(in->opcode, 24) ? in->advance : 0;
	in->writes_back = gt_bit(in->opcode, 21) || !gt_bit(in->opcode, 24);
}

/* @p code is in ARM's encoding. */
static void decode_multiple(struct gt_instruction *in, uint32_t code)
{
	bool before = gt_bit(code, 24), up = gt_bit(code, 23);
	unsigned count = 0;
	for (int number = 0; number <= GT_ARM_PC; number++)
		if (gt_bit(code, number))
			in->registers[count++] = (uint8_t)number;
	if (!count || gt_bit(code, 22))
		return;
	set_form(in, GT_FORM_MULTIPLE, 4, 4 * count);
	in->base = (int)gt_bits(code, 19, 16);
	in->writes = !gt_bit(code, 20);
	in->writes_back = gt_bit(code, 21);
	in->advance = up ? (int32_t)in->size : -(int32_t)in->size;
	in->offset = (up ? 0 : in->advance) + (before == up ? 4 : 0);
}

static void decode_pair(struct gt_instruction *in, uint32_t second, uint32_t distance)
{
	in->registers[0] = (uint8_t)gt_bits(in->opcode, 15, 12);
	in->registers[1] = (uint8_t)second;
	set_indexing(in, distance);
	if (in->registers[0] < GT_ARM_PC && second < GT_ARM_PC)
		set_form(in, GT_FORM_PAIR, 4, 8);
}

static bool is_vfp(uint32_t code)
{
	return (code & 0x0e000e00) == 0x0c000a00 && code >> 28 != UNCONDITIONAL;
}

static void decode_vfp(struct gt_instruction *in)
{
	uint32_t code = in->opcode, low = gt_bits(code, 15, 12), extra = gt_bit(code, 22);
	uint32_t distance = 4 * gt_bits(code, 7, 0), width = gt_bit(code, 8) ? 8 : 4;
	bool is_one_register = gt_bit(code, 24) && !gt_bit(code, 21);
	if (!is_one_register && gt_bit(code, 24) == gt_bit(code, 23))
		return;
	set_indexing(in, distance);
	in->writes_back = gt_bit(code, 21);
	in->first_byte = width * (width == 8 ? extra << 4 | low : low << 1 | extra);
	// The old FLDMX and FSTMX skip a word more than they move.
	unsigned size = is_one_register ? width : distance & ~(width - 1);
	if (size && size <= GT_LARGEST_ACCESS && in->first_byte + size <= 32 * width)
		set_form(in, GT_FORM_VFP, 4, size);
}

static void decode_arm_extra(struct gt_instruction *in)
{
	uint32_t code = in->opcode;
	if (gt_bit(code, 20) || !gt_bit(code, 6)) {
		set_form(in, GT_FORM_SINGLE, 2, 2);
		return;
	}
	in->writes = gt_bit(code, 5);
	bool is_immediate = gt_bit(code, 22);
	decode_pair(in, gt_bits(code, 15, 12) + 1,
		    is_immediate ? gt_bits(code, 11, 8) << 4 | gt_bits(code, 3, 0) : 0);
	if (!is_immediate) {
		in->index = (int)gt_bits(code, 3, 0);
		in->index_subtracts = !gt_bit(code, 23);
		in->index_offsets = gt_bit(code, 24);
	}
}

static void decode_arm(struct gt_instruction *in)
{
	static const uint8_t exclusive_sizes[] = { 4, 8, 1, 2 };
	uint32_t code = in->opcode;
	if (code >> 28 == UNCONDITIONAL) {
		if ((code & 0xff100000) == 0xf4000000)
			gt_instruction_decode_neon(in);
	} else if (is_vfp(code)) {
		decode_vfp(in);
	} else if ((code & 0x0e000000) == 0x08000000) {
		decode_multiple(in, code);
	} else if ((code & 0x0f800cf0) == 0x01800c90) {
		unsigned size = exclusive_sizes[gt_bits(code, 22, 21)];
		set_form(in, gt_bit(code, 9) ? GT_FORM_EXCLUSIVE : GT_FORM_ORDERED, size, size);
	} else if ((code & 0x0ff00ff0) == 0x01000090) {
		set_form(in, GT_FORM_ATOMIC, 4, 4);
	} else if ((code & 0x0e000090) == 0x00000090 && gt_bits(code, 6, 5)) {
		decode_arm_extra(in);
	} else if ((code & 0x0c400000) == 0x04000000 && !(gt_bit(code, 25) && gt_bit(code, 4))) {
		set_form(in, GT_FORM_SINGLE, 4, 4);
	}
}

static void decode_thumb2(struct gt_instruction *in)
{
	uint32_t code = in->opcode;
	if ((code & 0xff100000) == 0xf9000000) {
		gt_instruction_decode_neon(in);
	} else if (is_vfp(code)) {
		decode_vfp(in);
	} else if ((code & 0xfe400000) == 0xe8000000 && gt_bit(code, 24) != gt_bit(code, 23)) {
		decode_multiple(in, code);
	} else if ((code & 0xffe00000) == 0xe8400000) {
		set_form(in, GT_FORM_EXCLUSIVE, 4, 4);
		in->offset = (int32_t)(4 * gt_bits(code, 7, 0));
	} else if ((code & 0xffe00000) == 0xe8c00000) {
		unsigned size = 1U << gt_bits(code, 5, 4);
		if (gt_bits(code, 7, 6))
			set_form(in, gt_bit(code, 6) ? GT_FORM_EXCLUSIVE : GT_FORM_ORDERED, size,
				 size);
	} else if ((code & 0xfe400000) == 0xe8400000) {
		decode_pair(in, gt_bits(code, 11, 8), 4 * gt_bits(code, 7, 0));
	} else if ((code & 0xfe000000) == 0xf8000000 && gt_bit(code, 22) != gt_bit(code, 21)) {
		unsigned size = 1U << gt_bits(code, 22, 21);
		set_form(in, GT_FORM_SINGLE, size, size);
	}
}

static void decode_thumb(struct gt_instruction *in)
{
	uint32_t code = in->opcode, list = gt_bits(code, 7, 0), loads = gt_bits(code, 11, 11);
	if ((code & 0xf000) == 0xc000) {
		uint32_t base = gt_bits(code, 10, 8), back = loads & list >> base ? 0 : 1U << 21;
		decode_multiple(in, 0x08800000 | back | loads << 20 | base << 16 | list);
	} else if ((code & 0xfe00) == 0xb400) {
		decode_multiple(in, 0x092d0000 | gt_bits(code, 8, 8) << 14 | list);
	} else if ((code & 0xfe00) == 0xbc00) {
		decode_multiple(in, 0x08bd0000 | gt_bits(code, 8, 8) << 15 | list);
	} else if (code >= 0x5000 && code < 0xa000 && code >> 12 != 7) {
		bool has_index = code >> 12 == 5;
		unsigned size = (has_index ? gt_bit(code, 9) : code >> 12 == 8) ? 2 : 4;
		set_form(in, GT_FORM_SINGLE, size, size);
		in->writes = !loads;
		in->base = code >> 12 == 9 ? GT_ARM_SP : (int)gt_bits(code, 5, 3);
	}
}

struct gt_instruction gt_instruction_decode(enum gt_isa isa, uint32_t opcode)
{
	struct gt_instruction in = {
		.isa = isa,
		.opcode = opcode,
		.length = isa == GT_ISA_THUMB && opcode <= LONGEST_THUMB ? 2 : 4,
		.writes = !gt_bit(opcode, 20),
		.base = (int)gt_bits(opcode, 19, 16),
		.index = GT_NO_REGISTER,
	};
	if (isa == GT_ISA_A64)
		gt_instruction_decode_a64(&in);
	else if (isa == GT_ISA_ARM)
		decode_arm(&in);
	else if (in.length == 2)
		decode_thumb(&in);
	else if (opcode >> 16 >= FIRST_OF_TWO_HALFWORDS)
		decode_thumb2(&in);
	return in;
}
