/* One alignment fault, as far as a log or a debugger tells of it. */
#ifndef GT_LOG_EVENT_H
#define GT_LOG_EVENT_H
#include "alignment/instruction/fault.h"
#include "common/base/base.h"

enum gt_log_line {
	GT_LINE_WARNING = 1, /**< Printed in modes 1, 3 and 5. */
	GT_LINE_NOT_HANDLED = 2,
	GT_LINE_UNHANDLED_FAULT = 4,
	GT_LINE_ARM64 = 8,
	GT_LINE_ANDROID = 16,
	GT_LINE_GDB = 32,
};

struct gt_log_frame {
	char *module, *function;
	uint64_t offset;
	char *file;
	int line;
	bool is_in_function; /**< The offset counts from the function, and not from the module. */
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
	bool is_wild_jump; /**< The PC itself is misaligned. */
	bool is_in_kernel;

	/* From an arm64 kernel. */
	bool knows_isa;
	enum gt_isa isa;
	struct gt_arm_cpu cpu;
	uint32_t known_registers;
	char *module;
	uint64_t module_start; /**< The start of the mapping that holds the PC. */

	/* From gdb, which prints an instruction without its opcode. */
	char *assembly;
	struct gt_instruction instruction;

	GArray *frames; /**< A backtrace, or NULL. */
};

/** Takes ownership of the strings in @p frame. */
void gt_log_event_add_frame(struct gt_log_event *event, struct gt_log_frame frame);
void gt_log_event_clear(struct gt_log_event *event);

typedef void (*gt_log_reader)(const struct gt_log_event *event, void *data);

#endif
