/* A fault below frames of many shapes. It prints the return addresses that libunwind finds. */
#define UNW_LOCAL_ONLY
#include <alloca.h>
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noinline, used)) static

static _Alignas(16) char bytes[32];
static char *volatile escaped;
static volatile double factor = 1.5;

void store16(void *to, const void *from);

FRAME int innermost(const void *left, const void *right)
{
	(void)left, (void)right;
	unw_context_t context;
	unw_cursor_t cursor;
	unw_word_t address;
	unw_getcontext(&context);
	unw_init_local(&cursor, &context);
	while (unw_step(&cursor) > 0 && unw_get_reg(&cursor, UNW_REG_IP, &address) == 0)
		printf("%lx\n", (unsigned long)address);
	store16(bytes + 4, bytes);
	return 0;
}

FRAME void through_libc(void)
{
	char pair[2] = { 0 };
	qsort(pair, sizeof pair, 1, innermost);
}

FRAME void saves_vectors(void)
{
	double first = factor, second = factor;
	through_libc();
	factor = first * second;
}

FRAME void large(void)
{
	char room[70000];
	escaped = room;
	saves_vectors();
	escaped = NULL;
}

FRAME void variable(int size)
{
	escaped = alloca((size_t)size);
	large();
	escaped = NULL;
}

int main(int count, char **words)
{
	(void)words;
	variable(100 * count);
	return 0;
}
