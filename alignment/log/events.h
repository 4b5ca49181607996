/* The alignment faults that a kernel or Android log tells of, each from one or more lines. */
#ifndef GT_LOG_EVENTS_H
#define GT_LOG_EVENTS_H
#include "alignment/instruction/fault.h"
#include "common/base/base.h"

enum gt_log_line {
	GT_LINE_WARNING = 1, /**< Printed in modes 1, 3 and 5. */
	GT_LINE_NOT_HANDLED = 2,
	GT_LINE_UNHANDLED_FAULT = 4,
	GT_LINE_ARM64 = 8,
	GT_LINE_ANDROID = 16,
};

struct gt_log_frame {
	char *module, *function;
	uint64_t offset;
};

/** Numbers are 0 and strings NULL where the log is silent. */
struct gt_log_event {
	unsigned lines;
	char *process;
	int64_t pid;
	uint64_t pc, address;
	uint32_t opcode;
	bool is_narrow; /**< The opcode has 16 bits. */
	bool knows_direction, writes, is_stack_fault;

	/* From an arm64 kernel. */
	bool knows_isa;
	enum gt_isa isa;
	struct gt_arm_cpu cpu;
	uint32_t known_registers;
	char *module;
	uint64_t module_start; /**< The start of the mapping that holds the PC. */

	GArray *frames; /**< Android's backtrace, or NULL. */
};

/** Call @p found for each event. Returns how many lines about traps are cut or garbled. */
unsigned gt_log_events(const GString *text,
		       void (*found)(const struct gt_log_event *event, void *data), void *data);

#endif
