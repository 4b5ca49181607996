/*
 * The memory of a live process, through /proc/PID/mem. process_vm_readv() would pin each page,
 * which makes the kernel copy those that the process shares with its forked children.
 */
#ifndef GT_MEMORY_H
#define GT_MEMORY_H
#include "common/base/base.h"

struct gt_live_memory {
	int contents, pagemap; /**< Descriptors, or -1. */
	int waits;	       /**< How often a page was given time to arrive. Atomic. */
};

enum gt_page_state {
	GT_PAGE_RESIDENT,
	GT_PAGE_ABSENT, /**< Never touched, or a page of a file that the process has not mapped. */
	GT_PAGE_SWAPPED,
	GT_PAGE_UNREADABLE, /**< A guard page, or the process has exited. */
};

/** On failure errno tells why, and @p memory reads as if the process had exited. */
bool gt_live_memory_open(struct gt_live_memory *memory, int tid);
void gt_live_memory_close(struct gt_live_memory *memory);

/** The state of the page at @p start. Lowers @p end to where the pages in that state end. */
enum gt_page_state gt_live_memory_page_state(struct gt_live_memory *memory, uint64_t start,
					     uint64_t *end);

/** Returns how many bytes were copied. This faults in any page that is not resident. */
size_t gt_live_memory_copy(const struct gt_live_memory *memory, uint64_t address, void *out,
			   size_t size);

#endif
