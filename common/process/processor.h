/* What unwinding needs to know about a processor, which need not be the one that we run on. */
#ifndef GT_PROCESSOR_H
#define GT_PROCESSOR_H
#include "common/base/base.h"

struct gt_target;

enum {
	GT_MOST_REGISTERS = 33
};

struct gt_processor {
	const char *name;
	uint64_t word; /**< The size of a pointer. */

	/** DWARF register numbers. The PC is the last, and the link holds the return address. */
	int fp, sp, link, pc;
	uint64_t callee_saved; /**< One bit per register. */
	uint64_t code_mask;    /**< Clears the Thumb bit, or a signature, in a return address. */

	/** Whether a call of any kind precedes @p address. */
	bool (*is_return_address)(struct gt_target *target, uint64_t address);

	/** Whether the instruction before @p return_address certainly calls @p function. */
	bool (*calls)(struct gt_target *target, uint64_t return_address, uint64_t function);

	/** Where a direct call before @p return_address leads, past any PLT; or 0. May be NULL. */
	uint64_t (*callee)(struct gt_target *target, uint64_t return_address);

	/** What the prologue of @p function reserves besides its pushes. May be NULL. */
	uint64_t (*locals_size)(struct gt_target *target, uint64_t function);

	/** Whether the thread exits on returning to @p address. May be NULL. */
	bool (*ends_thread)(struct gt_target *target, uint64_t address);
};

extern const struct gt_processor gt_x86_64, gt_arm, gt_arm64;

struct gt_registers {
	uint64_t value[GT_MOST_REGISTERS];
	uint64_t known; /**< One bit per register. */
};

static inline void gt_register_set(struct gt_registers *registers, int number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= UINT64_C(1) << number;
}

static inline bool gt_register_is_known(const struct gt_registers *registers, uint64_t number)
{
	return number < GT_MOST_REGISTERS && registers->known >> number & 1;
}

static inline bool gt_register_is_callee_saved(const struct gt_processor *processor, int number)
{
	return processor->callee_saved >> number & 1;
}

#endif
