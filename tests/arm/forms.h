/* Random loads and stores, made from the encoding tables and without aligntrap's decoder. */
#ifndef GT_TEST_FORMS_H
#define GT_TEST_FORMS_H
#include <stdbool.h>
#include <stdint.h>

enum {
	SP = 13,
	PC = 15,
	NONE = -1,
};

struct access {
	const char *form;
	unsigned round; /**< How many of its form and instruction set came before. */
	bool is_thumb, is_narrow;
	uint32_t opcode; /**< An ARM one has the condition "always", if it can have any. */
	int base;
	int index;     /**< A register that must hold a small multiple of 4, or NONE. */
	bool loads_pc; /**< From pc_offset bytes past the base. */
	int pc_offset;
	unsigned period; /**< No instruction of its form tells apart addresses this far apart. */
};

/** Returns a random number below @p bound. */
uint32_t random_below(uint32_t bound);
void random_seed(uint64_t seed);

/** Consecutive numbers go through all forms. It may be undefined, but never unpredictable. */
struct access access_make(unsigned number);

#endif
