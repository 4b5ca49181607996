#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "alignment/handler/handler.h"
#include "common/freestanding/limits.h"

enum {
	TABLE_SIZE = 2 * GT_MAX_SITES,
	LONGEST_NAME = 32,
};

static struct gt_spool *spool;
static const char *program;
static char path[PATH_MAX], *name_in_path;
static struct gt_known_site known[TABLE_SIZE];
static unsigned known_count;

static int open_in_spool(const char *name, int flags)
{
	memcpy(name_in_path, name, strlen(name) + 1);
	return open(path, flags | O_CLOEXEC, 0600);
}

struct gt_spool *gt_spool_open(const char *first_word, char **environment)
{
	static const char prefix[] = GT_SPOOL_VARIABLE "=";
	program = strrchr(first_word, '/') ? strrchr(first_word, '/') + 1 : first_word;
	while (*environment && strncmp(*environment, prefix, sizeof prefix - 1) != 0)
		environment++;
	if (!*environment || strlen(*environment) >= sizeof path - LONGEST_NAME)
		return NULL;
	name_in_path = stpcpy(stpcpy(path, *environment + sizeof prefix - 1), "/");
	int fd = open_in_spool(GT_SPOOL_COUNTS, O_RDWR);
	if (fd < 0)
		return NULL;
	void *mapping = mmap(NULL, sizeof *spool, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	return spool = mapping == MAP_FAILED ? NULL : mapping;
}

static int create(uint32_t slot, const char *suffix)
{
	char name[LONGEST_NAME];
	for (int digit = 0; digit < 4; digit++)
		name[digit] = "0123456789abcdef"[slot >> (12 - 4 * digit) & 0xf];
	memcpy(name + 4, suffix, strlen(suffix) + 1);
	return open_in_spool(name, O_WRONLY | O_CREAT | O_EXCL);
}

static void save_maps(uint32_t slot)
{
	static char block[4096];
	int from = open("/proc/self/maps", O_RDONLY | O_CLOEXEC), to = create(slot, ".maps");
	for (ssize_t length; (length = read(from, block, sizeof block)) > 0;)
		if (write(to, block, (size_t)length) != length)
			break;
	close(from);
	close(to);
}

static void save_fault(uint32_t slot, const struct gt_spool_record *record)
{
	int fd = create(slot, ".fault");
	uintptr_t sp = (uintptr_t)gt_arm_cpu_sp(&record->cpu);
	// Past the stack's end, write() fails where reading would crash.
	ssize_t done = write(fd, record, sizeof *record);
	for (uintptr_t at = sp; done > 0 && at - sp < GT_MAX_SPOOLED_STACK_BYTES;
	     at += (size_t)done)
		done = write(fd, (const void *)at, GT_SMALLEST_PAGE - at % GT_SMALLEST_PAGE);
	close(fd);
}

struct gt_known_site *gt_spool_add_site(int signal, const struct gt_instruction *instruction,
					const struct gt_arm_cpu *cpu, uint64_t address)
{
	uintptr_t pc = (uintptr_t)cpu->pc;
	uint32_t opcode = gt_rewrite_invariant(instruction);
	size_t index = ((uint32_t)pc ^ opcode) * 2654435761U >> 16;
	struct gt_known_site *site;
	while ((site = &known[index++ % TABLE_SIZE])->slot)
		if (site->pc == pc && site->opcode == opcode)
			return site;

	uint32_t slot = known_count < GT_MAX_SITES && spool->used < GT_MAX_SPOOLED_SITES
				? spool->used++
				: GT_MAX_SPOOLED_SITES;
	if (slot >= GT_MAX_SPOOLED_SITES) {
		spool->dropped = true;
		return NULL;
	}
	known_count++;
	*site = (struct gt_known_site){ pc, opcode, false, &spool->slots[slot] };
	struct gt_spool_record record = { .cpu = *cpu,
					  .address = address,
					  .signal = (uint32_t)signal,
					  .pid = (uint32_t)getpid(),
					  .isa = instruction->isa,
					  .opcode = instruction->opcode,
					  .form = instruction->form,
					  .required = instruction->required };
	// To the kernel, every emulated program has the emulator's name.
	if (spool->is_emulated)
		strncpy(record.process, program, sizeof record.process - 1);
	else
		prctl(PR_GET_NAME, record.process);
	save_maps(slot);
	save_fault(slot, &record);
	return site;
}
