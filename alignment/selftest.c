#include "alignment/selftest.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "alignment/kernel_mode.h"

enum {
	PAGE = 4096,
	EXIT_WRONG_DATA = 100,
};

/** A test is given as machine code, since our assembler may refuse what the processor can run. */
struct test_code {
	const char *kind, *instruction;
	unsigned misalignment;
	enum {
		UNCHECKED,
		RETURNS_THE_WORD,
		ALWAYS_TRAPS, /**< It always traps, so if it runs, the kernel fixed it. */
	} trait;
	uint32_t code[5];
};

/* Each test's code is a function that takes the misaligned pointer. */
#if defined(__arm__)
#define BX_LR 0xe12fff1e
static const struct test_code tests[] = {
	{ "word", "ldr r0, [r0]", 1, RETURNS_THE_WORD, { 0xe5900000, BX_LR } },
	{ "halfword", "ldrh r0, [r0]", 1, UNCHECKED, { 0xe1d000b0, BX_LR } },
	{ "pair", "ldrd r2, r3, [r0]", 1, ALWAYS_TRAPS, { 0xe1c020d0, BX_LR } },
	{ "multiple", "ldm r0, {r2, r3}", 1, ALWAYS_TRAPS, { 0xe890000c, BX_LR } },
	{ "vfp", "vldr d0, [r0]", 1, UNCHECKED, { 0xed900b00, BX_LR } },
	{ "neon", "vld1.8 {d0}, [r0]", 1, UNCHECKED, { 0xf420070f, BX_LR } },
	{ "neon-hint", "vst1.8 {d0-d1}, [r0:64]", 4, UNCHECKED, { 0xf4000a1f, BX_LR } },
	{ "exclusive", "ldrex r0, [r0]", 1, UNCHECKED, { 0xe1900f9f, BX_LR } },
	{ "exclusive-pair", "ldrexd r2, r3, [r0]", 4, UNCHECKED, { 0xe1b02f9f, BX_LR } },
};
#elif defined(__aarch64__)
#define RET 0xd65f03c0
static const struct test_code tests[] = {
	{ "word", "ldr w0, [x0]", 1, RETURNS_THE_WORD, { 0xb9400000, RET } },
	{ "pair", "ldp x1, x2, [x0]", 1, UNCHECKED, { 0xa9400801, RET } },
	{ "neon", "ld1 {v0.16b}, [x0]", 1, UNCHECKED, { 0x4c407000, RET } },
	// These cross a 16-byte boundary, since newer processors allow misalignment inside one.
	{ "exclusive", "ldxr x1, [x0]", 12, UNCHECKED, { 0xc85f7c01, RET } },
	{ "acquire", "ldar x1, [x0]", 12, UNCHECKED, { 0xc8dffc01, RET } },
	{ "release", "stlr x1, [x0]", 12, UNCHECKED, { 0xc89ffc01, RET } },
	{ "atomic", "ldadd x1, x2, [x0]", 12, UNCHECKED, { 0xf8210002, RET } },
	{ "stack", "ldr x1, [sp]", 8, UNCHECKED, { 0xd10023ff, 0xf94003e1, 0x910023ff, RET } },
};
#else
static const struct test_code tests[] = {
	{ "word", "mov eax, [rdi]", 1, RETURNS_THE_WORD, { 0xc3078b } },
	{ "sse", "movups xmm0, [rdi]", 4, UNCHECKED, { 0xc307100f } },
	{ "sse-aligned", "movaps xmm0, [rdi]", 4, UNCHECKED, { 0xc307280f } },
	{ "atomic", "lock inc dword [rdi]", 1, UNCHECKED, { 0xc307fff0 } },
};
#endif

static void leave(int number)
{
	_exit(number);
}

static _Noreturn void try(const struct test_code *test, uint32_t (*function)(void *))
{
	static _Alignas(64) uint8_t data[64] = { 1, 2, 3, 4, 5, 6, 7, 8 };
	const int caught[] = { SIGBUS, SIGILL, SIGSEGV };
	for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
		sigaction(caught[i], &(struct sigaction){ .sa_handler = leave }, NULL);
	uint32_t word = function(data + test->misalignment);
	bool is_wrong = test->trait == RETURNS_THE_WORD &&
			memcmp(&word, data + test->misalignment, sizeof word) != 0;
	_exit(is_wrong ? EXIT_WRONG_DATA : 0);
}

static bool run(const struct test_code *test, char *page, struct gt_selftest_case *ret)
{
	if (mprotect(page, PAGE, PROT_READ | PROT_WRITE) != 0)
		return false;
	memcpy(page, test->code, sizeof test->code);
	__builtin___clear_cache(page, page + sizeof test->code);
	int64_t traps_before = gt_alignment_state_read().traps;
	pid_t child = mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0 ? fork() : -1;
	if (child == 0)
		try(test, (uint32_t(*)(void *))page);
	int status;
	if (child < 0 || waitpid(child, &status, 0) != child)
		return false;

	int end = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
	*ret = (struct gt_selftest_case){ test->kind, test->instruction, test->misalignment,
					  GT_SELFTEST_PASSES, 0 };
	if (end == SIGILL) {
		ret->result = GT_SELFTEST_ABSENT;
	} else if (end == EXIT_WRONG_DATA) {
		ret->result = GT_SELFTEST_WRONG;
	} else if (end) {
		ret->result = GT_SELFTEST_TRAPS;
		ret->signal = end;
	} else if (test->trait == ALWAYS_TRAPS || gt_alignment_state_read().traps != traps_before) {
		ret->result = GT_SELFTEST_FIXED;
	}
	return true;
}

GArray *gt_selftest_run(GError **error)
{
	g_autoptr(GArray) probes = g_array_new(FALSE, TRUE, sizeof(struct gt_selftest_case));
	g_array_set_size(probes, G_N_ELEMENTS(tests));
	char *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool ran = page != MAP_FAILED;
	for (unsigned i = 0; ran && i < probes->len; i++)
		ran = run(&tests[i], page, &g_array_index(probes, struct gt_selftest_case, i));
	if (!ran)
		gt_fail(error, GT_ERROR_IO, "cannot run the probes: %s", g_strerror(errno));
	if (page != MAP_FAILED)
		munmap(page, PAGE);
	return ran ? g_steal_pointer(&probes) : NULL;
}

const char *gt_selftest_result_name(enum gt_selftest_result result)
{
	static const char *const names[] = { "passes", "fixed", "wrong", "traps", "absent" };
	return names[result];
}
