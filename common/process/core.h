/* A core file, from the kernel or from gcore: the memory, threads and identity that it holds. */
#ifndef GT_TARGET_CORE_H
#define GT_TARGET_CORE_H
#include <sys/procfs.h>

#include "common/process/arch.h"

/** Memory that was dumped. Code is usually left out, since its files hold it. */
struct gt_core_segment {
	uint64_t start, end;
	uint64_t offset, bytes; /**< Its place in the core file, which may hold only part. */
	uint32_t flags;		/**< PF_R, PF_W, PF_X. */
};

/** A range that a file was mapped to. */
struct gt_core_file {
	uint64_t start, end, offset;
	char *path;
};

struct gt_core_thread {
	int tid;
	int local_tid;	     /**< Differs if gcore ran outside the process's container. */
	uint64_t descriptor; /**< Its pthread_t, or 0 if that is not known. */
	elf_gregset_t registers;
};

struct gt_core {
	int fd;
	GArray *segments, *files; /**< Both ascending. */
	GArray *threads;	  /**< Empty if the core is of another processor than ours. */
	int pid, parent;
	char *name, *command;
	bool forked;
	bool was_stopped; /**< A signal had stopped it before gcore attached. */
	int crash_signal; /**< The signal of its own fault or abort, or 0. */
	uint64_t vdso, program_headers;
	uint64_t missing_bytes; /**< Cut off the end of the file. */
};

/** Takes ownership of @p fd. An error does not name the file, so the caller should. */
struct gt_core *gt_core_open(int fd, GError **error);
void gt_core_free(struct gt_core *core);
typedef struct gt_core gt_core;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_core, gt_core_free)

/** The segment that spans @p address, or NULL. */
const struct gt_core_segment *gt_core_segment(const struct gt_core *core, uint64_t address);

/** Copy what one segment holds of the @p size bytes at @p address, and return how many. */
size_t gt_core_copy(const struct gt_core *core, uint64_t address, void *out, size_t size);

/** The process as a target, which must be freed before the core. */
struct gt_target *gt_core_target(const struct gt_core *core);

#endif
