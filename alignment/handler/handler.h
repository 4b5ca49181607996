/* The parts of the preloaded handler. All of them run in a signal handler, in any program. */
#ifndef GT_HANDLER_H
#define GT_HANDLER_H
#include <signal.h>

#include "alignment/handler/spool.h"
#include "alignment/instruction/rewrite.h"

/* context.c */
bool gt_context_read(void *context, struct gt_cpu *ret);
void gt_context_write(void *context, const struct gt_cpu *cpu);
extern const struct gt_memory gt_own_memory;
extern const struct gt_patcher gt_own_patcher;

/* signals.c: the program keeps believing that it owns SIGBUS and SIGILL. */
void gt_signals_take(void (*handler)(int number, siginfo_t *info, void *context));
bool gt_signals_program_handles(int number);

/** Do what would have happened without us. */
void gt_signals_pass_on(int number, siginfo_t *info, void *context);

/* starts.c. @p counts may be NULL. */
void gt_starts_count_in(struct gt_spool *counts);

/* record.c */
struct gt_known_site {
	uintptr_t pc;
	uint32_t opcode;
	bool rewrite_was_tried;
	struct gt_spool_slot *slot;
};

/** NULL if @p environment names no spool. */
struct gt_spool *gt_record_open(const char *first_word, char **environment);

/** Recorded if it is new to this process. NULL if there is no room. One thread at a time. */
struct gt_known_site *gt_record_site(int signal, const struct gt_instruction *instruction,
				     const struct gt_cpu *cpu, uint64_t address);

#endif
