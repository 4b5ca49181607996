#include "alignment/instruction/rewrite.h"

enum {
	STUB_MAGIC = 0x62757473,
	REACH = 15 << 20, /**< Thumb's branches span 16 MiB each way, and ARM's 32. */
	LOWEST_PAGE = 1 << 16,
	PLACES_TRIED = 32,
	ALWAYS = 14,
};

struct stub {
	struct {
		uint32_t magic, original;
		uint32_t code[2 * GT_LARGEST_ACCESS / 4 + 8];
	} page;
	unsigned count;
	bool is_thumb;
};

enum {
	ENTRY = offsetof(struct stub, page.code)
};

static uint32_t as_stored(bool is_thumb, uint32_t opcode)
{
	return is_thumb ? opcode << 16 | opcode >> 16 : opcode;
}

static void emit(struct stub *stub, uint32_t opcode)
{
	stub->page.code[stub->count++] = as_stored(stub->is_thumb, opcode);
}

static void emit_add(struct stub *stub, uint32_t to, uint32_t from, int32_t amount)
{
	uint32_t size = (uint32_t)(amount < 0 ? -amount : amount), low = size & 0xff;
	if (stub->is_thumb) {
		emit(stub, (amount < 0 ? 0xf2a00000 : 0xf2000000) | from << 16 | size >> 8 << 12 |
				   to << 8 | low);
		return;
	}
	uint32_t operation = (amount < 0 ? 0xe2400000 : 0xe2800000) | to << 12;
	emit(stub, operation | from << 16 | low);
	emit(stub, operation | to << 16 | 0xc00 | size >> 8);
}

/* LDR or STR */
static void emit_word(struct stub *stub, bool loads, uint32_t data, uint32_t base, uint32_t offset)
{
	emit(stub, (stub->is_thumb ? 0xf8c00000 : 0xe5800000) | (uint32_t)loads << 20 | base << 16 |
			   data << 12 | offset);
}

/* VMOV between @p core and the word at @p byte of the vector registers. */
static void emit_vmov(struct stub *stub, bool to_core, uint32_t core, uint32_t byte)
{
	emit(stub, 0xee000b10 | gt_bits(byte, 2, 2) << 21 | (uint32_t)to_core << 20 |
			   gt_bits(byte, 6, 3) << 16 | core << 12 | gt_bits(byte, 7, 7) << 7);
}

static uint32_t branch(bool is_thumb, uint32_t condition, uint32_t from, uint32_t to)
{
	uint32_t distance = to - from - (is_thumb ? 4 : 8), sign = distance >> 31;
	if (!is_thumb)
		return condition << 28 | 0x0a000000 | gt_bits(distance, 25, 2);
	uint32_t j1 = gt_bit(distance, 23) == sign, j2 = gt_bit(distance, 22) == sign;
	return 0xf0009000 | sign << 26 | gt_bits(distance, 21, 12) << 16 | j1 << 13 | j2 << 11 |
	       gt_bits(distance, 11, 1);
}

/* Returns where a branch made by branch() leads, or 0 for any other instruction. */
static uint32_t destination(const struct gt_instruction *instruction, uint32_t from)
{
	uint32_t code = instruction->opcode;
	if (instruction->isa == GT_ISA_ARM && gt_bits(code, 27, 24) == 0xa && code >> 28 <= ALWAYS)
		return from + 8 + 4 * (gt_bits(code, 22, 0) - (code & 1U << 23));
	if (instruction->isa != GT_ISA_THUMB || (code & 0xf800d000) != 0xf0009000)
		return 0;
	uint32_t sign = gt_bit(code, 26);
	uint32_t i1 = gt_bit(code, 13) == sign, i2 = gt_bit(code, 11) == sign;
	return from + 4 - (sign << 24) +
	       (i1 << 23 | i2 << 22 | gt_bits(code, 25, 16) << 12 | gt_bits(code, 10, 0) << 1);
}

struct gt_instruction gt_rewrite_original(const struct gt_instruction *found, uint64_t pc,
					  const struct gt_arm_memory *memory)
{
	uint32_t entry = destination(found, (uint32_t)pc), header[2];
	if (entry % GT_STUB_PAGE == ENTRY &&
	    memory->read(memory->context, entry - ENTRY, header, sizeof header) &&
	    header[0] == STUB_MAGIC)
		return gt_instruction_decode(found->isa, header[1]);
	return *found;
}

/* Emit the stub, except for its branch back. The stub leaves the flags alone. */
static bool write_stub(struct stub *stub, const struct gt_instruction *in)
{
	const uint32_t special = 1U << GT_ARM_SP | 1U << GT_ARM_PC;
	uint32_t base = (uint32_t)in->base, moved = 0;
	for (unsigned i = 0; in->form != GT_FORM_VFP && i < in->size / 4; i++)
		moved |= 1U << in->registers[i];
	uint32_t used = moved | 1U << base, spare = 0xffff & ~(used | special);
	if (used & special || !(spare & (spare - 1)) ||
	    (in->writes_back && gt_bit(moved, in->base)))
		return false;
	uint32_t address = 31 - (uint32_t)__builtin_clz(spare);
	uint32_t word = 31 - (uint32_t)__builtin_clz(spare ^ 1U << address);

	emit(stub, 0xe92d0000 | 1U << address | 1U << word); // PUSH
	emit_add(stub, address, base, in->offset);
	for (uint32_t at = 0; at < in->size; at += 4) {
		bool is_vfp = in->form == GT_FORM_VFP;
		if (is_vfp && in->writes)
			emit_vmov(stub, true, word, in->first_byte + at);
		emit_word(stub, !in->writes, is_vfp ? word : in->registers[at / 4], address, at);
		if (is_vfp && !in->writes)
			emit_vmov(stub, false, word, in->first_byte + at);
	}
	if (in->writes_back)
		emit_add(stub, base, base, in->advance);
	emit(stub, 0xe8bd0000 | 1U << address | 1U << word); // POP
	return true;
}

static uint32_t map_within_reach(const struct gt_patcher *patcher, uint32_t pc, uint32_t chance)
{
	for (int i = 0; i < PLACES_TRIED; i++) {
		chance = chance * 1664525 + 1013904223;
		uint32_t hint = (pc - REACH + (chance >> 7)) & ~(GT_STUB_PAGE - 1U);
		if (hint < LOWEST_PAGE || (hint > pc ? hint - pc : pc - hint) > REACH)
			continue;
		uint32_t page = patcher->map(patcher->context, hint);
		if (!page || (page > pc ? page - pc : pc - page) <= REACH)
			return page;
		patcher->unmap(patcher->context, page);
	}
	return 0;
}

bool gt_rewrite(const struct gt_instruction *instruction, const struct gt_arm_cpu *cpu,
		const struct gt_patcher *patcher)
{
	uint32_t pc = (uint32_t)cpu->pc;
	bool is_thumb = instruction->isa == GT_ISA_THUMB;
	if (instruction->form == GT_FORM_NEON) {
		uint8_t low = (uint8_t)gt_rewrite_invariant(instruction);
		return patcher->write_code(patcher->context, pc + (is_thumb ? 2 : 0), &low, 1);
	}
	struct stub stub = { .page = { STUB_MAGIC, instruction->opcode, { 0 } },
			     .is_thumb = is_thumb };
	bool it_block_goes_on = gt_arm_cpu_it_state(cpu) & 7;
	if (!gt_instruction_can_be_emulated(instruction) || instruction->length != 4 ||
	    it_block_goes_on || instruction->index != GT_NO_REGISTER ||
	    !write_stub(&stub, instruction))
		return false;
	uint32_t page = map_within_reach(patcher, pc, pc ^ instruction->opcode);
	if (!page)
		return false;
	emit(&stub, branch(is_thumb, ALWAYS, page + ENTRY + 4 * stub.count, pc + 4));
	uint32_t there =
		as_stored(is_thumb, branch(is_thumb, instruction->opcode >> 28, pc, page + ENTRY));
	return patcher->write_code(patcher->context, page, &stub.page, sizeof stub.page) &&
	       patcher->write_code(patcher->context, pc, &there, sizeof there);
}
