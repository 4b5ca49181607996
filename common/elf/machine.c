#include "common/elf/machine.h"

#define ARM_FLOAT_FLAGS (EF_ARM_ABI_FLOAT_SOFT | EF_ARM_ABI_FLOAT_HARD)

static const struct known {
	uint16_t processor;
	uint8_t class;
	uint32_t flag; /**< A bit of e_flags that must be set, or 0. */
	const char *name, *triplet, *emulator;
} known[] = {
	{ EM_X86_64, ELFCLASS64, 0, "x86-64", "x86_64-linux-gnu", "x86_64" },
	{ EM_X86_64, ELFCLASS32, 0, "x32", "x86_64-linux-gnux32", NULL },
	{ EM_386, ELFCLASS32, 0, "32-bit x86", "i386-linux-gnu", "i386" },
	{ EM_AARCH64, ELFCLASS64, 0, "aarch64", "aarch64-linux-gnu", "aarch64" },
	{ EM_ARM, ELFCLASS32, EF_ARM_ABI_FLOAT_HARD, "32-bit ARM (hard-float)",
	  "arm-linux-gnueabihf", "arm" },
	{ EM_ARM, ELFCLASS32, 0, "32-bit ARM (soft-float)", "arm-linux-gnueabi", "arm" },
	{ EM_PPC64, ELFCLASS64, 0, "64-bit PowerPC", "powerpc64le-linux-gnu", "ppc64le" },
	{ EM_S390, ELFCLASS64, 0, "s390x", "s390x-linux-gnu", "s390x" },
	{ EM_RISCV, ELFCLASS64, 0, "64-bit RISC-V", "riscv64-linux-gnu", "riscv64" },
};

static const struct known *look_up(const struct gt_machine *machine)
{
	static const struct known rare = { .name = "a rare processor" };
	for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
		if (known[i].processor == machine->processor && known[i].class == machine->class &&
		    (machine->flags & known[i].flag) == known[i].flag)
			return &known[i];
	return &rare;
}

struct gt_machine gt_elf_machine(struct gt_elf *file)
{
	GElf_Ehdr header;
	if (!gelf_getehdr(file->elf, &header))
		return (struct gt_machine){ 0 };
	return (struct gt_machine){ header.e_machine, header.e_ident[EI_CLASS],
				    header.e_ident[EI_DATA], header.e_flags };
}

bool gt_machine_has_same_processor(const struct gt_machine *a, const struct gt_machine *b)
{
	return a->processor == b->processor && a->class == b->class &&
	       a->byte_order == b->byte_order;
}

bool gt_machine_matches(const struct gt_machine *a, const struct gt_machine *b)
{
	return gt_machine_has_same_processor(a, b) &&
	       (a->processor != EM_ARM ||
		((a->flags | b->flags) & ARM_FLOAT_FLAGS) != ARM_FLOAT_FLAGS);
}

const char *gt_machine_name(const struct gt_machine *machine)
{
	return look_up(machine)->name;
}

const char *gt_machine_triplet(const struct gt_machine *machine)
{
	return look_up(machine)->triplet;
}

const char *gt_machine_emulator(const struct gt_machine *machine)
{
	return look_up(machine)->emulator;
}
