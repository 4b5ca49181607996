#include "common/process/procfs.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/secrets.h"
#include "common/process/memory.h"

static G_GNUC_PRINTF(1, 0) char *path_of(const char *format, va_list arguments)
{
	g_autofree char *tail = g_strdup_vprintf(format, arguments);
	return g_strconcat("/proc/", tail, NULL);
}

#define PATH_FROM_ARGUMENTS(path, format)                                                          \
	va_list arguments;                                                                         \
	va_start(arguments, format);                                                               \
	g_autofree char *(path) = path_of(format, arguments);                                      \
	va_end(arguments)

char *gt_proc_read(const char *format, ...)
{
	PATH_FROM_ARGUMENTS(path, format);
	char *text = NULL;
	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

char *gt_proc_link(const char *format, ...)
{
	PATH_FROM_ARGUMENTS(path, format);
	return g_file_read_link(path, NULL);
}

static int compare_ints(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

GArray *gt_proc_numbers(const char *format, ...)
{
	PATH_FROM_ARGUMENTS(path, format);
	GArray *numbers = g_array_new(FALSE, FALSE, sizeof(int));
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	for (const char *name; directory && (name = g_dir_read_name(directory));)
		if (g_ascii_isdigit(*name)) {
			int number = (int)strtol(name, NULL, 10);
			g_array_append_val(numbers, number);
		}
	g_array_sort(numbers, compare_ints);
	return numbers;
}

const char *gt_proc_field(const char *text, const char *key)
{
	// Only at the start of a line: a thread's name can imitate a key.
	size_t length = strlen(key);
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (strncmp(line, key, length) != 0)
			continue;
		const char *colon = line + length + strspn(line + length, " ");
		if (*colon == ':')
			return colon + 1 + strspn(colon + 1, " \t");
	}
	return "";
}

bool gt_proc_stat(int pid, int tid, struct gt_proc_stat *ret)
{
	// Numbered as in proc(5).
	enum {
		PARENT = 4,
		GROUP,
		FLAGS = 9,
		USER = 14,
		SYSTEM,
		START = 22,
		CPU = 39,
		ARGUMENTS = 48,
		ENVIRONMENT = 50,
		EXIT_STATUS = 52
	};
	g_autofree char *text =
		tid ? gt_proc_read("%d/task/%d/stat", pid, tid) : gt_proc_read("%d/stat", pid);
	char *name = text ? strchr(text, '(') : NULL, *at = name ? strrchr(name, ')') : NULL;
	if (!at || strlen(at) < 4)
		return false;
	*at = '\0';
	g_strlcpy(ret->name, name + 1, sizeof ret->name);
	ret->state = at[2];
	at += 3;
	int64_t field[EXIT_STATUS + 1] = { 0 };
	for (int i = PARENT; i <= EXIT_STATUS; i++)
		field[i] = (int64_t)strtoull(at, &at, 10);
	ret->parent = (int)field[PARENT];
	ret->group = (int)field[GROUP];
	ret->forked = field[FLAGS] & GT_FORKED_WITHOUT_EXEC;
	ret->cpu_ns = (field[USER] + field[SYSTEM]) * (GT_SECOND / sysconf(_SC_CLK_TCK));
	ret->start_ticks = field[START];
	ret->cpu = (int)field[CPU];
	ret->wait_status = (int)field[EXIT_STATUS];
	ret->command_start = (uint64_t)field[ARGUMENTS];
	ret->environment_start = (uint64_t)field[ENVIRONMENT];
	ret->environment_end = (uint64_t)field[ENVIRONMENT + 1];
	return true;
}

bool gt_proc_thread_status(int pid, int tid, int *local_tid, int64_t *switches)
{
	g_autofree char *text = gt_proc_read("%d/task/%d/status", pid, tid);
	if (!text)
		return false;
	*switches = strtoll(gt_proc_field(text, "voluntary_ctxt_switches"), NULL, 10) +
		    strtoll(gt_proc_field(text, "nonvoluntary_ctxt_switches"), NULL, 10);
	*local_tid = tid;
	for (char *at = (char *)gt_proc_field(text, "NSpid"); g_ascii_isdigit(*at);
	     at += *at == '\t')
		*local_tid = (int)strtol(at, &at, 10);
	return true;
}

static int64_t last_ran_ns(const char *sched)
{
	double ms = g_ascii_strtod(gt_proc_field(sched, "se.exec_start"), NULL);
	return ms > 0 ? (int64_t)(ms * GT_MILLISECOND) : GT_ABSENT;
}

/*
 * Each CPU's scheduler clock leaves out that CPU's interrupt and steal time, so the clocks drift
 * apart. The only way to read one is to run there and look at our own record.
 */
static int64_t scheduler_now_ns(int cpu)
{
	static struct {
		int64_t scheduler_ns, monotonic_ns;
	} clocks[CPU_SETSIZE];
	if (cpu < 0 || cpu >= CPU_SETSIZE)
		return GT_ABSENT;
	if (!clocks[cpu].monotonic_ns || gt_now_ns() - clocks[cpu].monotonic_ns > GT_SECOND) {
		cpu_set_t before, only;
		CPU_ZERO(&only);
		CPU_SET(cpu, &only);
		if (sched_getaffinity(0, sizeof before, &before) != 0 ||
		    sched_setaffinity(0, sizeof only, &only) != 0)
			return GT_ABSENT;
		g_autofree char *own = gt_proc_read("thread-self/sched");
		clocks[cpu].scheduler_ns = last_ran_ns(own);
		clocks[cpu].monotonic_ns = gt_now_ns();
		sched_setaffinity(0, sizeof before, &before);
	}
	if (clocks[cpu].scheduler_ns == GT_ABSENT)
		return GT_ABSENT;
	return clocks[cpu].scheduler_ns + gt_now_ns() - clocks[cpu].monotonic_ns;
}

int64_t gt_proc_blocked_ns(int pid, int tid, int cpu)
{
	g_autofree char *sched = gt_proc_read("%d/task/%d/sched", pid, tid);
	int64_t then = last_ran_ns(sched);
	int64_t now = then == GT_ABSENT ? GT_ABSENT : scheduler_now_ns(cpu);
	return now == GT_ABSENT ? GT_ABSENT : MAX(now - then, 0);
}

bool gt_proc_stat_descriptor(int pid, int fd, struct statx *ret)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, fd);
	return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, ret) == 0;
}

/* Reading the command line would swap its page in. */
static bool is_command_swapped(int pid)
{
	struct gt_proc_stat stat;
	struct gt_live_memory memory;
	if (!gt_proc_stat(pid, 0, &stat) || !gt_live_memory_open(&memory, pid))
		return false;
	enum gt_page_state state = gt_live_memory_page_state(&memory, stat.command_start,
							     &(uint64_t){ stat.command_start + 1 });
	gt_live_memory_close(&memory);
	return state == GT_PAGE_SWAPPED;
}

char *gt_proc_command(int pid)
{
	enum {
		LONGEST_COMMAND = 4096
	};
	g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid), *words = NULL;
	size_t length;
	if (is_command_swapped(pid) || !g_file_get_contents(path, &words, &length, NULL))
		return NULL;
	length = MIN(length, LONGEST_COMMAND);
	words[length] = '\0';
	return gt_secrets_mask_words(words, length);
}
