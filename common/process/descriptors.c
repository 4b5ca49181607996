#include "common/process/descriptors.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/process/procfs.h"

struct gt_holders {
	GHashTable *by_link; /**< Arrays of struct holder. */
};

struct holder {
	int pid, fd;
};

struct gt_holders *gt_holders_new(void)
{
	return g_new0(struct gt_holders, 1);
}

void gt_holders_free(struct gt_holders *holders)
{
	if (holders)
		g_clear_pointer(&holders->by_link, g_hash_table_unref);
	g_free(holders);
}

static void index_process(GHashTable *by_link, int pid)
{
	g_autoptr(GArray) fds = gt_proc_numbers("%d/fd", pid);
	for (unsigned i = 0; i < fds->len; i++) {
		struct holder holder = { pid, g_array_index(fds, int, i) };
		g_autofree char *link = gt_proc_link("%d/fd/%d", pid, holder.fd);
		if (!link)
			continue;
		GArray *list = g_hash_table_lookup(by_link, link);
		if (!list) {
			list = g_array_new(FALSE, FALSE, sizeof holder);
			g_hash_table_insert(by_link, g_steal_pointer(&link), list);
		}
		g_array_append_val(list, holder);
	}
}

static GHashTable *index_host(void)
{
	GHashTable *by_link = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						    (GDestroyNotify)g_array_unref);
	g_autoptr(GArray) pids = gt_proc_numbers(".");
	for (unsigned i = 0; i < pids->len; i++)
		if (g_array_index(pids, int, i) != getpid())
			index_process(by_link, g_array_index(pids, int, i));
	return by_link;
}

static bool is_open_for(const struct holder *holder, int mode)
{
	if (mode == O_RDWR)
		return true;
	// The link's own permissions tell how the descriptor was opened.
	char path[64];
	struct stat link;
	g_snprintf(path, sizeof path, "/proc/%d/fd/%d", holder->pid, holder->fd);
	return lstat(path, &link) == 0 && link.st_mode & (mode == O_RDONLY ? S_IRUSR : S_IWUSR);
}

static bool is_locked(const struct holder *holder, int mode)
{
	(void)mode;
	g_autofree char *info = gt_proc_read("%d/fdinfo/%d", holder->pid, holder->fd);
	return *gt_proc_field(info, "lock");
}

static GArray *find(struct gt_holders *holders, const char *link,
		    bool (*is_wanted)(const struct holder *, int mode), int mode)
{
	if (!holders->by_link)
		holders->by_link = index_host();
	const GArray *list = g_hash_table_lookup(holders->by_link, link);
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(int));
	for (unsigned i = 0; list && i < list->len; i++) {
		const struct holder *holder = &g_array_index(list, struct holder, i);
		bool is_listed =
			pids->len && g_array_index(pids, int, pids->len - 1) == holder->pid;
		if (!is_listed && is_wanted(holder, mode))
			g_array_append_val(pids, holder->pid);
	}
	return pids;
}

GArray *gt_holders_find(struct gt_holders *holders, const char *link, int mode)
{
	return find(holders, link, is_open_for, mode);
}

/* A line is "1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE ...", with "->" in it for a waiter. */
static void add_listed_lockers(GArray *pids, uint64_t inode)
{
	g_autofree char *locks = gt_proc_read("locks");
	g_autofree char *pattern =
		g_strdup_printf("^\\d+: \\w+ +\\w+ +\\w+ +(\\d+) \\w+:\\w+:%" PRIu64 " ", inode);
	g_autofree char *pid = gt_text_capture(locks, pattern);
	if (pid)
		g_array_append_vals(pids, &(int){ (int)strtol(pid, NULL, 10) }, 1);
}

/*
 * /proc/locks names the process that took the lock, which may have exited and left it to a child.
 * So that list is used only if we find no descriptor that holds the lock.
 */
GArray *gt_holders_find_lock(struct gt_holders *holders, const char *path, uint64_t inode)
{
	GArray *pids = find(holders, path, is_locked, 0);
	if (!pids->len && inode)
		add_listed_lockers(pids, inode);
	return pids;
}
