#include "symbolcheck/board/arm64/code.h"

#include <stdlib.h>

enum {
	ADRP_REACH = 16,
	NEIGHBOURS = 32,
	LITERAL_REACH = 1 << 14,
};

/* A segment may hold constants as well, so its sections narrow it where the file has them. */
static void narrow_to_sections(struct gt_a64_code *code)
{
	uint64_t start = code->end, end = code->start;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(code->object->file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    header.sh_addr >= code->start && header.sh_addr < code->end) {
			start = MIN(start, header.sh_addr);
			end = MAX(end,
				  header.sh_addr + MIN(header.sh_size, code->end - header.sh_addr));
		}
	if (start < end)
		*code = (struct gt_a64_code){ code->object, code->bytes + (start - code->start),
					      start, end };
}

bool gt_a64_code_open(struct gt_dso *object, struct gt_a64_code *ret)
{
	size_t size = 0;
	const uint8_t *bytes = gt_elf_bytes(object->file, &size);
	*ret = (struct gt_a64_code){ object };
	GElf_Phdr segment;
	// Tools such as patchelf may add a small executable segment, so the largest is taken.
	for (int i = 0; bytes && gelf_getphdr(object->file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    segment.p_filesz > ret->end - ret->start && segment.p_offset <= size &&
		    segment.p_filesz <= size - segment.p_offset && segment.p_vaddr < INT64_MAX)
			*ret = (struct gt_a64_code){ object, bytes + segment.p_offset,
						     segment.p_vaddr,
						     segment.p_vaddr + segment.p_filesz };
	if (ret->bytes)
		narrow_to_sections(ret);
	return ret->bytes;
}

static uint64_t signed_field(uint32_t opcode, unsigned low, unsigned bits)
{
	uint64_t sign = UINT64_C(1) << (bits - 1);
	return ((opcode >> low & (2 * sign - 1)) ^ sign) - sign;
}

enum gt_a64_flow gt_a64_flow_at(const struct gt_a64_code *code, uint64_t address, uint64_t *target)
{
	static const struct {
		uint32_t mask, value;
		enum gt_a64_flow flow;
		unsigned low, bits;
	} kinds[] = {
		{ 0xfc000000, 0x94000000, GT_A64_CALLS, 0, 26 },
		{ 0xfc000000, 0x14000000, GT_A64_JUMPS, 0, 26 },
		{ 0xff000000, 0x54000000, GT_A64_MAY_JUMP, 5, 19 }, // B.cond
		{ 0x7e000000, 0x34000000, GT_A64_MAY_JUMP, 5, 19 }, // CBZ
		{ 0x7e000000, 0x36000000, GT_A64_MAY_JUMP, 5, 14 }, // TBZ
		{ 0xfee00000, 0xd6200000, GT_A64_CALLS_POINTER },
		{ 0xfe000000, 0xd6000000, GT_A64_LEAVES },
		{ 0xffe0001f, 0xd4200000, GT_A64_TRAPS }, // BRK
	};
	uint32_t opcode = gt_a64_at(code, address);
	if (opcode <= UINT16_MAX)
		return GT_A64_TRAPS;
	for (size_t i = 0; (opcode & 0x1c000000) == 0x14000000 && i < G_N_ELEMENTS(kinds); i++)
		if ((opcode & kinds[i].mask) == kinds[i].value) {
			if (kinds[i].bits)
				*target =
					address + GT_A64_BYTES * signed_field(opcode, kinds[i].low,
									      kinds[i].bits);
			return kinds[i].flow;
		}
	return GT_A64_GOES_ON;
}

uint64_t gt_a64_address_formed(const struct gt_a64_code *code, uint64_t address)
{
	uint32_t opcode = gt_a64_at(code, address), base = opcode >> 5 & 31;
	bool is_add = (opcode & 0xffc00000) == 0x91000000,
	     is_load = (opcode & 0xffc00000) == 0xf9400000;
	uint64_t offset = (uint64_t)(opcode >> 10 & 0xfff) << (is_load ? 3 : 0);
	for (int i = 0; (is_add || is_load) && i < ADRP_REACH; i++) {
		uint32_t before = gt_a64_at(code, address -= GT_A64_BYTES);
		if ((before & 0x9f00001f) == (0x90000000 | base))
			return (address & ~UINT64_C(0xfff)) + offset +
			       ((signed_field(before, 5, 19) << 2 | (before >> 29 & 3)) << 12);
	}
	return 0;
}

/* Three sixteenths of all words, and most small numbers and letters, encode nothing. */
static bool is_unallocated(uint32_t opcode)
{
	uint32_t group = opcode >> 25 & 15;
	return group == 1 || group == 3 || (group == 0 && !(opcode >> 31));
}

/* Older compilers put a function's constants after its code, and load them by their distance. */
static bool is_literal(const struct gt_a64_code *code, uint64_t address)
{
	uint64_t at = address;
	for (int i = 0; i < LITERAL_REACH && at > code->start; i++) {
		uint32_t opcode = gt_a64_at(code, at -= GT_A64_BYTES);
		if ((opcode & 0x3b000000) == 0x18000000 &&
		    address - at - GT_A64_BYTES * signed_field(opcode, 5, 19) <
			    4U << (opcode >> 30))
			return true;
	}
	return false;
}

/* Assembly and some languages have no unwind rules, so their code is told by its neighbours. */
static bool is_among_code(const struct gt_a64_code *code, uint64_t address)
{
	int before = 0, after = 0;
	while (before < 2 * NEIGHBOURS && !is_unallocated(gt_a64_near(code, address, -before - 1)))
		before++;
	while (after < 2 * NEIGHBOURS && !is_unallocated(gt_a64_near(code, address, after + 1)))
		after++;
	if (before + after >= 2 * NEIGHBOURS && MIN(before, after) >= NEIGHBOURS / 2)
		return true;
	Dwarf_Frame *frame = gt_elf_unwind_rules(code->object->file, address);
	bool has_rules = frame;
	free(frame);
	return has_rules;
}

bool gt_a64_is_instruction(const struct gt_a64_code *code, uint64_t address)
{
	return is_among_code(code, address) && !is_literal(code, address);
}
