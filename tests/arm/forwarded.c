/*
 * A library with two functions under names of TensorFlow's, which it calls when it is loaded. One
 * returns its Status in x0, as from Clang, and the other through x8, as from GCC.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define IN_REGISTER "_ZN10tensorflow13DirectSession3RunEz"
#define IN_MEMORY "_ZN10tensorflow13DirectSession4PRunEz"

enum {
	UNIMPLEMENTED = 12 << 2 | 1 /**< As Abseil inlines that code. */
};

uint64_t in_register(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
		     double x, double y) __asm__(IN_REGISTER);

uint64_t in_register(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
		     double x, double y)
{
	printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %.1f %.1f\n", a, b, c, d, e, f, g, h, i, j,
	       x, y);
	return 1;
}

/* C cannot return one word through x8. The function returns its argument, and spoils x0. */
void call_in_memory(uint64_t status, uint64_t *result);
#ifdef __aarch64__
__asm__(".text\n.globl " IN_MEMORY "\n.type " IN_MEMORY ", %function\n" IN_MEMORY ":\n"
	"str x0, [x8]\n mov x0, 0\n ret\n"
	".globl call_in_memory\n.type call_in_memory, %function\ncall_in_memory:\n"
	"mov x8, x1\n b " IN_MEMORY "\n");
#endif

__attribute__((constructor)) static void call_both(void)
{
	uint64_t good = in_register(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0.5, 1.5), bad = 0;
	call_in_memory(UNIMPLEMENTED, &bad);
	printf("%d %d\n", (int)good, (int)bad);
	exit(1); // An error is reported only if the job fails.
}
