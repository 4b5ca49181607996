/* What /proc tells about a process or thread without disturbing it. */
#ifndef GT_PROCFS_H
#define GT_PROCFS_H
#include <sys/stat.h>

#include "common/base/base.h"
#include "common/base/error.h"

/** The contents of /proc/FORMAT, or NULL. The caller frees them. */
char *gt_proc_read(const char *format, ...) G_GNUC_PRINTF(1, 2);

/** Where the link /proc/FORMAT points, or NULL. The caller frees it. */
char *gt_proc_link(const char *format, ...) G_GNUC_PRINTF(1, 2);

/** The numbered entries of /proc/FORMAT, as ascending ints. Empty if it cannot be listed. */
GArray *gt_proc_numbers(const char *format, ...) G_GNUC_PRINTF(1, 2);

/** What follows "KEY:" in the text of a status or fdinfo file, or "". */
const char *gt_proc_field(const char *text, const char *key);

/** PF_FORKNOEXEC, one of the kernel's flags of a task. */
enum {
	GT_FORKED_WITHOUT_EXEC = 0x40
};

struct gt_proc_stat {
	char name[64];
	char state;
	int parent, group, cpu;
	bool forked; /**< Created by fork() and has not called exec() since. */
	int64_t cpu_ns;
	int64_t start_ticks;
	int wait_status;	/**< Set only for a zombie. */
	uint64_t command_start; /**< The address of its command line. */
	uint64_t environment_start, environment_end;
};

/** Read the stat file of one thread or, if @p tid is 0, of the whole process. */
bool gt_proc_stat(int pid, int tid, struct gt_proc_stat *ret);

/** The thread's id as its own process sees it, and how often it has left a CPU. */
bool gt_proc_thread_status(int pid, int tid, int *local_tid, int64_t *switches);

/** How long ago the thread, last seen on @p cpu, ran. GT_ABSENT if the kernel does not tell. */
int64_t gt_proc_blocked_ns(int pid, int tid, int cpu);

/** The type and inode of the file behind @p fd, without asking a server that may hang. */
bool gt_proc_stat_descriptor(int pid, int fd, struct statx *ret);

/** The command line with its secrets masked, or NULL. The caller frees it. */
char *gt_proc_command(int pid);

#endif
