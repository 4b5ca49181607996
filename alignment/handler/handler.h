/* The parts of the preloaded handler. All of them run in a signal handler, in any program. */
#ifndef GT_HANDLER_H
#define GT_HANDLER_H
#include <signal.h>

#include "alignment/handler/spool.h"
#include "alignment/instruction/rewrite.h"

/* context.c */
bool gt_ucontext_read(void *context, struct gt_arm_cpu *ret);
void gt_ucontext_write(void *context, const struct gt_arm_cpu *cpu);
extern const struct gt_arm_memory gt_own_memory;
extern const struct gt_patcher gt_own_patcher;

/* signals.c: the program keeps believing that it owns SIGBUS and SIGILL. */
void gt_signals_take(void (*handler)(int number, siginfo_t *info, void *context));
bool gt_signals_program_handles(int number);

/** Deliver the signal as the program had asked: to its handler, or with the default action. */
void gt_signals_pass_on(int number, siginfo_t *info, void *context);

/* exec_counter.c: count in @p counts, which may be NULL, the programs that this one starts. */
void gt_exec_counter_init(struct gt_spool *counts);

/* record.c */
struct gt_known_site {
	uintptr_t pc;
	uint32_t opcode;
	bool rewrite_was_tried;
	struct gt_spool_slot *slot;
};

/** Map the spool that @p environment names. Returns NULL if there is none. */
struct gt_spool *gt_spool_open(const char *first_word, char **environment);

/** Find the site, or record it if it is new. NULL if there is no room. Not thread-safe. */
struct gt_known_site *gt_spool_add_site(int signal, const struct gt_instruction *instruction,
					const struct gt_arm_cpu *cpu, uint64_t address);

#endif
