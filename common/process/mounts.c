#include "common/process/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/freestanding/glob.h"
#include "common/process/procfs.h"

/* A long-running graphtop tries a mount again after this long. */
#define TRUSTED_FOR_NS (5 * GT_SECOND)

enum {
	BLOCK_BYTES = 4096
};

static void mount_free(void *data)
{
	struct gt_mount *mount = data;
	g_free(mount->point);
	g_free(mount->type);
	g_free(mount->device);
	g_free(mount->name);
	g_free(mount);
}

static void add_mount(GPtrArray *mounts, const char *line)
{
	enum {
		DEVICE = 2,
		POINT = 4
	};
	g_auto(GStrv) columns = g_strsplit(line, " ", POINT + 2);
	const char *type = strstr(line, " - ");
	if (!type || g_strv_length(columns) <= POINT)
		return;
	type += strlen(" - ");
	struct gt_mount *mount = g_new(struct gt_mount, 1);
	*mount = (struct gt_mount){ g_strcompress(columns[POINT]),
				    g_strndup(type, strcspn(type, " ")), g_strdup(columns[DEVICE]),
				    NULL };
	mount->name = g_strdup_printf("the %s mount %s", mount->type, mount->point);
	g_ptr_array_add(mounts, mount);
}

GPtrArray *gt_mounts_read(int pid)
{
	GPtrArray *mounts = g_ptr_array_new_with_free_func(mount_free);
	g_autofree char *text = gt_proc_read("%d/mountinfo", pid ? pid : getpid());
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		add_mount(mounts, line);
	return mounts;
}

static bool holds(const struct gt_mount *mount, const char *path)
{
	size_t length = strlen(mount->point);
	return strncmp(path, mount->point, length) == 0 &&
	       (length == 1 || strchr("/", path[length]));
}

const struct gt_mount *gt_mounts_find_remote(const GPtrArray *mounts, const char *path)
{
	const struct gt_mount *deepest = NULL;
	gt_each(struct gt_mount, mount, mounts)
		if (holds(mount, path) &&
		    (!deepest || strlen(mount->point) >= strlen(deepest->point)))
			deepest = mount;
	return deepest && !GT_MATCHES(deepest->type, "ext[234]", "xfs", "btrfs", "zfs", "f2fs",
				      "*fat", "*tmpfs", "ramfs", "rootfs", "hugetlbfs", "devpts",
				      "proc", "sysfs")
		       ? deepest
		       : NULL;
}

/* Direct reads bypass the page cache, so they reach the server. Runs in a forked child. */
static void touch_file(const char *path, bool is_direct)
{
	static _Alignas(BLOCK_BYTES) char block[BLOCK_BYTES];
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	int fd = open(path, O_RDONLY | O_NONBLOCK);
	if (is_direct)
		fcntl(fd, F_SETFL, O_DIRECT);
	if (pread(fd, block, sizeof block, 0) > 0)
		(void)!pread(fd, block, sizeof block, (status.st_size - 1) & -BLOCK_BYTES);
	close(fd);
}

struct read_test {
	pid_t pid;
	int answer; /**< A pipe that closes once the file has been read, or -1 after that. */
	int64_t answered_ns;
};

/*
 * A thread that a FUSE server has left waiting cannot be killed, and would keep our process from
 * ending. So a child takes the risk, and it holds none of our descriptors.
 */
static void start_test(struct read_test *test, const char *path, bool is_direct)
{
	int ends[2];
	if (!g_unix_open_pipe(ends, FD_CLOEXEC, NULL))
		return;
	test->pid = fork();
	if (test->pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(ends[1], STDIN_FILENO);
		close(STDOUT_FILENO);
		closefrom(STDERR_FILENO);
		touch_file(path, is_direct);
		_exit(0);
	}
	close(ends[1]);
	test->answer = ends[0];
}

static bool finish_test(struct read_test *test, int64_t timeout_ns)
{
	if (test->answer < 0)
		return true;
	struct pollfd answer = { test->answer, POLLIN, 0 };
	if (TEMP_FAILURE_RETRY(poll(&answer, 1, (int)(timeout_ns / GT_MILLISECOND))) == 0)
		return false;
	close(test->answer);
	if (test->pid > 0)
		waitpid(test->pid, NULL, 0);
	*test = (struct read_test){ .answer = -1, .answered_ns = gt_now_ns() };
	return true;
}

bool gt_mount_is_responsive(const struct gt_mount *mount, const char *path)
{
	static GMutex lock;
	static GHashTable *tests; // The latest test of each mount, by device.
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	tests = tests ? tests : g_hash_table_new(g_str_hash, g_str_equal);
	struct read_test *test = g_hash_table_lookup(tests, mount->device);
	if (!test) {
		test = g_memdup2(&(struct read_test){ .answer = -1 }, sizeof *test);
		g_hash_table_insert(tests, g_strdup(mount->device), test);
	}
	if (!finish_test(test, 0))
		return false;
	// The image of a container is nearly always local, so one file stands for all of it.
	bool is_image = GT_MATCHES(mount->type, "overlay", "squashfs", "erofs");
	if (is_image && test->answered_ns && gt_now_ns() - test->answered_ns < TRUSTED_FOR_NS)
		return true;
	start_test(test, path, !is_image);
	return finish_test(test, GT_MOUNT_DEADLINE_NS);
}
