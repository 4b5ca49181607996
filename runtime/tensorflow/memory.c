#include "runtime/tensorflow/memory.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	KERNEL_SIGSET_SIZE = 8,
	NO_SUCH_OPERATION = -1,
};

/*
 * rt_sigprocmask() reads its signal set before it refuses a bad operation, so EINVAL means that the
 * page is readable. Sandboxes that forbid process_vm_readv() allow this call, because no thread can
 * start without it.
 */
static bool is_readable(uint64_t page)
{
	return page &&
	       syscall(SYS_rt_sigprocmask, NO_SUCH_OPERATION, page, NULL, KERNEL_SIGSET_SIZE) !=
		       0 &&
	       errno == EINVAL;
}

static bool read_checked(void *context, uint64_t address, void *out, size_t size)
{
	(void)context;
	int saved_errno = errno;
	bool is_good = address + size >= address;
	for (uint64_t page = address - address % PAGE; is_good && page < address + size;
	     page += PAGE)
		is_good = is_readable(page);
	errno = saved_errno;
	if (is_good)
		memcpy(out, (const void *)address, size);
	return is_good;
}

const struct gt_peek gt_tfprobe_memory = { read_checked, NULL };
