#include <string.h>

#include "common/process/target.h"

enum {
	MOST_THUNKS = 3,
	PROLOGUE_BYTES = 64,
	LONGEST_CALL = 7
};

static bool skip(const struct gt_peek *peek, uint64_t *address, const char *code)
{
	char found[8];
	size_t length = strlen(code);
	if (!gt_peek_bytes(peek, *address, found, length) || memcmp(found, code, length) != 0)
		return false;
	*address += length;
	return true;
}

static uint64_t relative(const struct gt_peek *peek, uint64_t operand)
{
	return operand + 4 + (uint64_t)(int64_t)gt_peek_int(peek, operand);
}

/* Where a PLT entry, or a function that only passes the call on, jumps to. */
static uint64_t thunk_destination(const struct gt_peek *peek, uint64_t at)
{
	skip(peek, &at, "\xf3\x0f\x1e\xfa");	 // endbr64
	skip(peek, &at, "\x55\x48\x89\xe5\x5d"); // an empty frame
	skip(peek, &at, "\xf2");		 // bnd
	if (skip(peek, &at, "\xe9"))
		return relative(peek, at);
	return skip(peek, &at, "\xff\x25") ? gt_peek_word(peek, relative(peek, at)) : 0;
}

static bool calls(struct gt_target *target, uint64_t return_address, uint64_t function)
{
	const struct gt_peek *peek = &target->peek;
	uint64_t direct = return_address - 5, through_got = return_address - 6, callee = 0;
	if (!gt_target_is_code(target, return_address))
		return false;
	if (skip(peek, &direct, "\xe8"))
		callee = relative(peek, direct);
	else if (skip(peek, &through_got, "\xff\x15"))
		callee = gt_peek_word(peek, relative(peek, through_got));
	for (int i = 0; i < MOST_THUNKS && callee && callee != function; i++)
		callee = thunk_destination(peek, callee);
	return callee && callee == function;
}

static bool is_return_address(struct gt_target *target, uint64_t address)
{
	uint8_t code[LONGEST_CALL];
	if (!gt_target_is_code(target, address) ||
	    !gt_peek_bytes(&target->peek, address - sizeof code, code, sizeof code))
		return false;
	// An indirect call is FF with 2 in the middle bits of the next byte.
	for (size_t i = 0; i + 1 < sizeof code; i++)
		if (code[i] == 0xff && (code[i + 1] >> 3 & 7) == 2)
			return true;
	return code[sizeof code - 5] == 0xe8;
}

static uint64_t locals_size(struct gt_target *target, uint64_t function)
{
	const struct gt_peek *peek = &target->peek;
	for (uint64_t offset = 0; offset < PROLOGUE_BYTES; offset++) {
		uint64_t at = function + offset;
		if (skip(peek, &at, "\x48\x83\xec")) // sub $byte, %rsp
			return gt_peek_number(peek, at, 1);
		if (skip(peek, &at, "\x48\x81\xec")) // sub $dword, %rsp
			return gt_peek_number(peek, at, 4);
	}
	return 0;
}

const struct gt_processor gt_x86_64 = {
	.name = "x86_64",
	.word = 8,
	.fp = 6,
	.sp = 7,
	.link = 16,
	.pc = 16,
	.callee_saved = 0xf048,
	.code_mask = UINT64_MAX,
	.is_return_address = is_return_address,
	.calls = calls,
	.locals_size = locals_size,
};
