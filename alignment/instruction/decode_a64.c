/* The A64 encodings. None is emulated, so only the address and the size matter. */
#include "alignment/instruction/instruction.h"

static void decode_exclusive(struct gt_instruction *in)
{
	uint32_t code = in->opcode;
	if (gt_bit(code, 23)) {
		in->form = gt_bit(code, 21) ? GT_FORM_ATOMIC : GT_FORM_ORDERED;
	} else if (gt_bit(code, 21) && !gt_bit(code, 31)) {
		in->form = GT_FORM_ATOMIC; // CASP
		in->size *= 8;
	} else {
		in->form = GT_FORM_EXCLUSIVE;
		in->size <<= gt_bit(code, 21);
	}
	in->writes |= in->form == GT_FORM_ATOMIC;
}

static void decode_plain(struct gt_instruction *in)
{
	uint32_t code = in->opcode;
	bool is_vector = gt_bit(code, 26);
	in->form = GT_FORM_SINGLE;
	if (gt_bits(code, 29, 28) == 0)
		in->size = 1U << gt_bits(code, 11, 10);
	else if (gt_bits(code, 29, 28) == 2)
		in->size = 4U << (is_vector ? gt_bits(code, 31, 30) : gt_bit(code, 31));
	else if (is_vector && gt_bit(code, 23))
		in->size = 16;
	else
		in->writes = gt_bits(code, 23, 22) == 0;
}

void gt_instruction_decode_a64(struct gt_instruction *instruction)
{
	uint32_t code = instruction->opcode;
	instruction->base = (int)gt_bits(code, 9, 5);
	instruction->writes = !gt_bit(code, 22);
	instruction->size = 1U << gt_bits(code, 31, 30);
	if ((code & 0x3f000000) == 0x08000000) {
		decode_exclusive(instruction);
	} else if ((code & 0x3f200c00) == 0x38200000) {
		bool is_ldapr = gt_bits(code, 15, 12) == 0xc;
		instruction->form = is_ldapr ? GT_FORM_ORDERED : GT_FORM_ATOMIC;
		instruction->writes = !is_ldapr;
	} else if ((code & 0x3f200c00) == 0x19000000) {
		instruction->form = GT_FORM_ORDERED;
		instruction->writes = gt_bits(code, 23, 22) == 0;
		instruction->offset = (int32_t)gt_bits(code, 19, 12) - (gt_bit(code, 20) ? 256 : 0);
	} else if ((code & 0x0a000000) == 0x08000000 && gt_bits(code, 29, 28) != 1) {
		decode_plain(instruction);
	}
	instruction->required = instruction->form == GT_FORM_UNKNOWN ? 0 : instruction->size;
}
