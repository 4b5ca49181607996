/*
 * differential SEED COUNT [FORM_PREFIX]: run COUNT random loads and stores on random registers,
 * once aligned and then at each misalignment. All registers, the flags and memory must come out the
 * same. Only the processor takes part in the aligned run, so it is the reference.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "forms.h"

enum {
	SLOT_HALFWORDS = 16,
	SLOTS = 4096,
	REACH = 1280,		/**< No offset goes further, in either direction. */
	SIGNAL_ROOM = 32 << 10, /**< A handler may run below a stack pointer that is in the data. */
	ALWAYS = 14,
};

struct registers {
	uint8_t vectors[256];
	uint32_t core[15], flags;
};

struct state {
	struct registers registers;
	uint8_t data[2 * REACH];
};

void trial_enter(uint32_t entry);
void trial_leave(void);
extern struct registers trial_registers;
extern uint16_t trial_code[SLOTS][SLOT_HALFWORDS];

static _Alignas(64) uint8_t memory[SIGNAL_ROOM + 2 * REACH + 64];
static sigjmp_buf undefined;

static void on_undefined(int number)
{
	siglongjmp(undefined, number); // NOLINT(bugprone-signal-handler,cert-sig30-c): synchronous
}

static uint16_t *put_word(uint16_t *at, uint32_t word)
{
	memcpy(at, &word, sizeof word);
	return at + 2;
}

/* In an IT block the access stands among ADDS, which there are conditional and leave the flags. */
static uint16_t *put_thumb(uint16_t *at, const struct access *access)
{
	uint32_t length = random_below(2) ? 1 + random_below(4) : 0;
	uint32_t place = access->loads_pc ? length - 1 : random_below(length);
	uint32_t condition = random_below(ALWAYS);
	if (length)
		*at++ = (uint16_t)(0xbf00 | condition << 4 |
				   ((random_below(16) << 1 | 1) << (4 - length) & 15));
	for (uint32_t i = 0; length && i < place; i++)
		*at++ = 0xbf00; // NOP
	if (!access->is_narrow)
		*at++ = (uint16_t)(access->opcode >> 16);
	*at++ = (uint16_t)access->opcode;
	// One more than the block holds, to show where it ends.
	for (uint32_t i = length ? place : length; i < length + !length; i++)
		*at++ = (uint16_t)(0x3000 | (access->base ? 0 : 1) << 8 | 1 << i);
	if ((uintptr_t)at % 4)
		*at++ = 0xbf00;
	return put_word(at, 0xf000f8df); // LDR PC, [PC]
}

static uint16_t *put_arm(uint16_t *at, const struct access *access)
{
	bool is_conditional = access->opcode >> 28 == ALWAYS && random_below(4) == 0;
	at = put_word(at, is_conditional
				  ? (access->opcode & 0x0fffffff) | random_below(ALWAYS) << 28
				  : access->opcode);
	at = put_word(at, 0xe2800001 | (access->base ? 0 : 0x11000)); // ADD 1
	return put_word(at, 0xe51ff004);			      // LDR PC, [PC, #-4]
}

/* Returns the entry point. */
static uint32_t assemble(uint16_t *slot, const struct access *access)
{
	uint16_t *start = slot + (access->is_thumb ? random_below(2) : 0);
	uint16_t *end = access->is_thumb ? put_thumb(start, access) : put_arm(start, access);
	end = put_word(end, (uint32_t)(uintptr_t)trial_leave);
	__builtin___clear_cache((char *)start, (char *)end);
	return (uint32_t)(uintptr_t)start | access->is_thumb;
}

static void randomise(struct state *state, const struct access *access)
{
	for (size_t i = 0; i < sizeof *state; i++)
		((uint8_t *)state)[i] = (uint8_t)random_below(256);
	if (access->index != NONE)
		state->registers.core[access->index] = 4 * random_below(64);
	uint32_t leave = (uint32_t)(uintptr_t)trial_leave;
	if (access->loads_pc)
		memcpy(state->data + REACH + access->pc_offset, &leave, sizeof leave);
}

static void run(const struct access *access, uint32_t entry, unsigned shift, struct state *state)
{
	uint8_t *data = memory + SIGNAL_ROOM + shift;
	memcpy(data, state->data, sizeof state->data);
	trial_registers = state->registers;
	trial_registers.core[SP] = (uint32_t)(uintptr_t)(memory + SIGNAL_ROOM / 2);
	trial_registers.core[access->base] = (uint32_t)(uintptr_t)(data + REACH);
	trial_enter(entry);
	state->registers = trial_registers;
	memcpy(state->data, data, sizeof state->data);
	// A signal handler may overwrite what lies below the stack pointer.
	uint32_t below = state->registers.core[SP] - (uint32_t)(uintptr_t)data;
	if (access->base == SP && below <= sizeof state->data)
		memset(state->data, 0, below);
}

static bool base_is_loaded(const struct access *access, uint32_t entry, const struct state *start,
			   const struct state *aligned)
{
	struct state moved = *start;
	run(access, entry, 32, &moved);
	return moved.registers.core[access->base] == aligned->registers.core[access->base];
}

/* Returns how many misalignments give another result, or NONE if there is no such instruction. */
static int compare(const struct access *access, uint16_t *slot)
{
	uint32_t entry = assemble(slot, access);
	static struct state start, aligned, shifted;
	randomise(&start, access);
	aligned = start;
	if (sigsetjmp(undefined, 1))
		return NONE;
	run(access, entry, 0, &aligned);
	bool base_moves = !base_is_loaded(access, entry, &start, &aligned);
	int differences = 0;
	for (unsigned shift = 1; shift < access->period; shift++) {
		shifted = start;
		run(access, entry, shift, &shifted);
		shifted.registers.core[access->base] -= base_moves ? shift : 0;
		if (memcmp(&shifted, &aligned, sizeof aligned) == 0)
			continue;
		printf("differs: %s %s %08x, off by %u\n", access->is_thumb ? "Thumb" : "ARM",
		       access->form, access->opcode, shift);
		differences++;
	}
	return differences;
}

int main(int word_count, char **words)
{
	unsigned count = word_count >= 3 ? (unsigned)strtoul(words[2], NULL, 10) : 0, runs = 0;
	if (!count || count > SLOTS)
		return 2;
	const char *prefix = word_count > 3 ? words[3] : "";
	random_seed(strtoull(words[1], NULL, 10));
	sigaction(SIGILL, &(struct sigaction){ .sa_handler = on_undefined }, NULL);
	int differences = 0;
	for (unsigned done = 0, number = random_below(1000); done < count;) {
		struct access access = access_make(number);
		if (strncmp(access.form, prefix, strlen(prefix)) != 0) {
			number++;
			continue;
		}
		int found = compare(&access, trial_code[done]);
		if (found == NONE)
			continue;
		differences += found;
		runs += access.period - 1;
		number++;
		done++;
	}
	printf("%u misaligned runs, %d differences\n", runs, differences);
	return differences != 0;
}
