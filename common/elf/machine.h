/* The processor and ABI that an ELF file is for. */
#ifndef GT_ELF_MACHINE_H
#define GT_ELF_MACHINE_H
#include "common/elf/file.h"

struct gt_machine {
	uint16_t processor; /**< EM_* */
	uint8_t class, byte_order;
	uint32_t flags;
};

struct gt_machine gt_elf_machine(struct gt_elf *file);

/** Whether both are for one processor, word size and byte order. */
bool gt_machine_has_same_processor(const struct gt_machine *a, const struct gt_machine *b);

/** Whether both can be in one process: the processor matches, and so does any stated float ABI. */
bool gt_machine_matches(const struct gt_machine *a, const struct gt_machine *b);

/** A name such as "x86-64" or "32-bit ARM (hard-float)". */
const char *gt_machine_name(const struct gt_machine *machine);

/** "aarch64-linux-gnu", and "aarch64" as in qemu-aarch64. NULL for a rare processor. */
const char *gt_machine_triplet(const struct gt_machine *machine);
const char *gt_machine_emulator(const struct gt_machine *machine);

#endif
