#include "common/process/memory.h"

#include <errno.h>
#include <fcntl.h>

// The bits of an entry of /proc/PID/pagemap.
enum {
	PRESENT_BIT = 63,
	SWAPPED_BIT = 62,
	GUARD_BIT = 58,
};

enum {
	MOST_PROBED_PAGES = 1024,
	MOST_WAITS = 50,
	WAIT_US = 1000,
};

static int open_in_proc(int tid, const char *name)
{
	char path[64];
	g_snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool gt_live_memory_open(struct gt_live_memory *memory, int tid)
{
	memory->waits = 0;
	memory->contents = open_in_proc(tid, "mem");
	memory->pagemap = memory->contents < 0 ? -1 : open_in_proc(tid, "pagemap");
	// Some kernels are built without pagemap.
	if (memory->contents >= 0 && memory->pagemap < 0 && errno != ENOENT)
		gt_live_memory_close(memory);
	return memory->contents >= 0;
}

void gt_live_memory_close(struct gt_live_memory *memory)
{
	gt_close_guard(&memory->contents);
	gt_close_guard(&memory->pagemap);
	*memory = (struct gt_live_memory){ -1, -1, 0 };
}

static enum gt_page_state state_of(uint64_t entry)
{
	if (entry >> PRESENT_BIT)
		return GT_PAGE_RESIDENT;
	if (entry >> GUARD_BIT & 1)
		return GT_PAGE_UNREADABLE;
	return entry >> SWAPPED_BIT & 1 ? GT_PAGE_SWAPPED : GT_PAGE_ABSENT;
}

static enum gt_page_state probe(const struct gt_live_memory *memory, uint64_t start, uint64_t *end)
{
	if (memory->pagemap < 0)
		return memory->contents < 0 ? GT_PAGE_UNREADABLE : GT_PAGE_RESIDENT;
	uint64_t entries[MOST_PROBED_PAGES], page = (uint64_t)getpagesize(), first = start / page;
	size_t wanted = MIN((*end - 1) / page + 1 - first, MOST_PROBED_PAGES), like = 1;
	ssize_t bytes = pread(memory->pagemap, entries, wanted * sizeof *entries,
			      (off_t)(first * sizeof *entries));
	if (bytes < (ssize_t)sizeof *entries)
		return GT_PAGE_UNREADABLE;
	while (like < (size_t)bytes / sizeof *entries &&
	       state_of(entries[like]) == state_of(entries[0]))
		like++;
	*end = MIN(*end, (first + like) * page);
	return state_of(entries[0]);
}

/* A page also shows as swapped for the instant in which the kernel moves it, to compact memory or
 * to balance NUMA nodes. */
enum gt_page_state gt_live_memory_page_state(struct gt_live_memory *memory, uint64_t start,
					     uint64_t *end)
{
	enum gt_page_state state;
	while ((state = probe(memory, start, end)) == GT_PAGE_SWAPPED &&
	       g_atomic_int_get(&memory->waits) < MOST_WAITS) {
		g_atomic_int_inc(&memory->waits);
		g_usleep(WAIT_US);
	}
	return state;
}

size_t gt_live_memory_copy(const struct gt_live_memory *memory, uint64_t address, void *out,
			   size_t size)
{
	ssize_t copied = pread(memory->contents, out, size, (off_t)address);
	return (size_t)MAX(copied, 0);
}
