/* Where the calls and pointers of an arm64 file lead once it is relocated, and where it starts. */
#ifndef GT_BOARD_ARM64_LINKS_H
#define GT_BOARD_ARM64_LINKS_H
#include "symbolcheck/board/arm64/code.h"

struct gt_a64_function {
	uint64_t address; /**< 0 if another file defines it, or it is chosen at load time. */
	const char *name; /**< NULL if it is not known. */
};

/** The function that a call to @p target runs, which differs if that is an entry of the PLT. */
struct gt_a64_function gt_a64_callee(const struct gt_a64_code *code, uint64_t target);

/**
 * The functions that run whenever the file is used, as gt_a64_function: its constructors, and then
 * main() or the function that Python calls on import. Each name is a phrase for people.
 */
GArray *gt_a64_starts(const struct gt_a64_code *code, const char *file_name);

/** Whether the loader chooses one of the file's own functions for the processor, by an IFUNC. */
bool gt_a64_has_resolver(const struct gt_dso *object);

/** A byte for each dynamic symbol, which is set if one of the file's own relocations names it. */
GByteArray *gt_a64_symbols_used(const struct gt_dso *object);

#endif
