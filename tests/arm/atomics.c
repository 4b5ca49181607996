/* atomics (load | store | add) OFFSET: one atomic access, OFFSET bytes off. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static _Alignas(32) char counters[32];

__attribute__((noinline)) uint64_t load(uint64_t *counter)
{
	return __atomic_load_n(counter, __ATOMIC_ACQUIRE);
}

__attribute__((noinline)) void store(uint64_t *counter)
{
	__atomic_store_n(counter, 1, __ATOMIC_RELEASE);
}

__attribute__((noinline)) uint64_t add(uint64_t *counter)
{
	return __atomic_fetch_add(counter, 1, __ATOMIC_SEQ_CST);
}

int main(int count, char **words)
{
	if (count != 3)
		return 2;
	uint64_t *counter = (uint64_t *)(counters + strtoul(words[2], NULL, 10));
	if (strcmp(words[1], "store") != 0)
		return (int)(strcmp(words[1], "load") == 0 ? load(counter) : add(counter));
	store(counter);
	return 0;
}
