/*
 * Making a site stop trapping, in the memory of its process. A NEON instruction loses its hint.
 * Any other becomes a branch to a stub that moves the same words one by one, as ARMv6 and later
 * can at any address.
 */
#ifndef GT_REWRITE_H
#define GT_REWRITE_H
#include "alignment/instruction/fault.h"

enum {
	GT_STUB_PAGE = 4096
};

struct gt_patcher {
	/** A new executable page, at @p hint if that is free; 0 on failure. */
	uint32_t (*map)(void *context, uint32_t hint);
	void (*unmap)(void *context, uint32_t page);
	/** No thread may run a half-written instruction. */
	bool (*write_code)(void *context, uint32_t address, const void *code, size_t size);
	void *context;
};

/**
 * Rewrite the instruction that @p cpu is at. False, with the code as it was, where no branch fits:
 * in 16 bits, inside an IT block, with SP, PC or an index register, or with no free page in reach.
 */
bool gt_rewrite(const struct gt_instruction *instruction, const struct gt_arm_cpu *cpu,
		const struct gt_patcher *patcher);

/** If @p found is our branch to a stub, returns the instruction that it replaced, on which another
 * thread may have faulted. Otherwise returns @p found. */
struct gt_instruction gt_rewrite_original(const struct gt_instruction *found, uint64_t pc,
					  const struct gt_arm_memory *memory);

/** The opcode without its NEON hint, which is the same before and after rewriting. */
static inline uint32_t gt_rewrite_invariant(const struct gt_instruction *instruction)
{
	return instruction->opcode & ~(uint32_t)instruction->structures.hint_bits;
}

/** How many hits to count before rewriting. A kernel that is set to fix logs each of them. */
static inline uint32_t gt_rewrite_default_hits(bool kernel_logs)
{
	return kernel_logs ? 25 : 1000;
}

#endif
