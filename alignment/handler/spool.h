/*
 * How the preloaded handler reports: through a directory that GT_SPOOL_VARIABLE names, so that a
 * crash loses nothing. All processes map the file "counts". The first to meet a site takes slot N
 * there, and writes "N.fault" (a record, then a copy of the stack) and "N.maps".
 */
#ifndef GT_SPOOL_H
#define GT_SPOOL_H
#include "alignment/instruction/fault.h"
#include "alignment/limits.h"
#include "alignment/outcome.h"

#define GT_SPOOL_VARIABLE "ALIGNTRAP_SPOOL"
#define GT_SPOOL_COUNTS "counts"
#define GT_SPOOL_DEFAULT_HITS UINT32_MAX

struct gt_spool_slot {
	_Atomic uint32_t hits, outcome;
};

struct gt_spool {
	uint32_t first, override_handler, max_hits;
	uint32_t is_emulated; /**< Under qemu-user the kernel's mode does not matter. */

	_Atomic uint32_t programs, programs_of_32_bits; /**< How many loaded the handler. */
	_Atomic uint32_t starts;			/**< How many programs they started. */
	_Atomic uint32_t used, dropped;
	_Atomic uint32_t stopping; /**< With --first: a site was met, so the run is to end. */
	struct gt_spool_slot slots[GT_MAX_SPOOLED_SITES];
};

struct gt_spool_record {
	struct gt_arm_cpu cpu;
	uint64_t address;
	uint32_t signal, pid;
	uint32_t isa, opcode, form, required;
	char process[16];
};

#endif
