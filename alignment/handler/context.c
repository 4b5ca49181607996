/* The interrupted thread's registers, and this process's memory and code. */
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "alignment/handler/handler.h"

#ifdef __arm__
/* After the core registers come blocks that start with a magic number and their size. */
static void *vectors_of(ucontext_t *context)
{
	enum {
		VFP_MAGIC = 0x56465001
	};
	for (unsigned long *block = context->uc_regspace; block[0] && block[1];
	     block += block[1] / sizeof *block)
		if (block[0] == VFP_MAGIC)
			return block + 2;
	return NULL;
}

static unsigned long *core_registers(ucontext_t *context)
{
	return (unsigned long *)((char *)context + offsetof(ucontext_t, uc_mcontext.arm_r0));
}
#endif

bool gt_ucontext_read(void *context, struct gt_arm_cpu *ret)
{
	mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#if defined(__arm__)
	*ret = (struct gt_arm_cpu){ .pc = machine->arm_pc, .status = machine->arm_cpsr };
	for (int number = 0; number < GT_ARM_PC; number++)
		ret->r[number] = core_registers(context)[number];
	if (vectors_of(context))
		memcpy(ret->vectors, vectors_of(context), sizeof ret->vectors);
	return true;
#elif defined(__aarch64__)
	*ret = (struct gt_arm_cpu){ .pc = machine->pc, .is_64_bit = true };
	memcpy(ret->r, machine->regs, sizeof machine->regs);
	ret->r[GT_A64_SP] = machine->sp;
	return true;
#else
	(void)machine, (void)ret;
	return false;
#endif
}

void gt_ucontext_write(void *context, const struct gt_arm_cpu *cpu)
{
#ifdef __arm__
	for (int number = 0; number < GT_ARM_PC; number++)
		core_registers(context)[number] = (uint32_t)cpu->r[number];
	((ucontext_t *)context)->uc_mcontext.arm_pc = (uint32_t)cpu->pc;
	((ucontext_t *)context)->uc_mcontext.arm_cpsr = cpu->status;
	if (vectors_of(context))
		memcpy(vectors_of(context), cpu->vectors, sizeof cpu->vectors);
#else
	(void)context, (void)cpu;
#endif
}

/* A bad address raises SIGSEGV here, as it would have in an aligned access. */
static bool read_own(void *unused, uint64_t address, void *out, size_t size)
{
	(void)unused;
	memcpy(out, (const void *)(uintptr_t)address, size);
	return true;
}

static bool write_own(void *unused, uint64_t address, const void *data, size_t size)
{
	(void)unused;
	memcpy((void *)(uintptr_t)address, data, size);
	return true;
}

const struct gt_arm_memory gt_own_memory = { read_own, write_own, NULL };

static uint32_t map(void *unused, uint32_t hint)
{
	(void)unused;
	void *page = mmap((void *)(uintptr_t)hint, GT_STUB_PAGE, PROT_READ | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return page == MAP_FAILED ? 0 : (uint32_t)(uintptr_t)page;
}

static void unmap(void *unused, uint32_t page)
{
	(void)unused;
	munmap((void *)(uintptr_t)page, GT_STUB_PAGE);
}

/* Flush the instruction cache by a system call, since libgcc's function needs ARMv7. */
static void flush(uintptr_t start, size_t size)
{
#ifdef __arm__
	syscall(__ARM_NR_cacheflush, start, start + size, 0);
#else
	(void)start, (void)size;
#endif
}

static void store_halfword(uintptr_t address, uint16_t value)
{
	*(volatile uint16_t *)address = value;
	flush(address, sizeof value);
}

/* The pages stay writable, since we do not know their earlier protection. */
static bool write_code(void *unused, uint32_t at, const void *code, size_t size)
{
	enum {
		THUMB_BRANCH_TO_ITSELF = 0xe7fe
	};
	(void)unused;
	uintptr_t address = at, page = address & ~(GT_STUB_PAGE - 1UL);
	if (mprotect((void *)page, address + size - page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
		return false;
	uint32_t word = 0;
	memcpy(size == sizeof word ? &word : (void *)address, code, size);
	if (size == sizeof word && address % sizeof word == 0) {
		*(volatile uint32_t *)address = word;
	} else if (size == sizeof word) {
		// Other threads spin on the first half while the second changes.
		store_halfword(address, THUMB_BRANCH_TO_ITSELF);
		store_halfword(address + 2, (uint16_t)(word >> 16));
		store_halfword(address, (uint16_t)word);
	}
	flush(address, size);
	return true;
}

const struct gt_patcher gt_own_patcher = { map, unmap, write_code, NULL };
