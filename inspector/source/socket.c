#include "inspector/source/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/base/text.h"
#include "common/freestanding/limits.h"
#include "common/process/procfs.h"
#include "common/process/sockets.h"
#include "inspector/source/slots.h"

enum {
	/* The server drops a silent client after two seconds, which frees its place for us. */
	PATIENCE_S = 3,
	LONGEST_ANSWER_S = 10,
};

/* Connects through a descriptor, so that the path fits an address however long it is. */
static int connect_to(int pid, const char *path)
{
	g_autofree char *in_its_root = g_strdup_printf("/proc/%d/root%s", pid, path);
	gt_autofd int file = open(in_its_root, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	// We cannot open the root of a process that is not dumpable, but it is likely our root.
	if (file < 0 && errno == EACCES)
		file = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (file < 0)
		return -1;
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct timeval patience = { .tv_sec = PATIENCE_S };
	g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
			setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
			connect(fd, (struct sockaddr *)&address, sizeof address) != 0)) {
		close(fd);
		return -1;
	}
	return fd;
}

static bool is_served_by(int fd, int pid)
{
	struct ucred peer;
	socklen_t size = sizeof peer;
	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == pid;
}

static bool receive_all(int fd, GString *answer, const char *name, GError **error)
{
	int64_t deadline_ns = gt_now_ns() + LONGEST_ANSWER_S * GT_SECOND;
	char buffer[1 << 16];
	for (ssize_t got; (got = recv(fd, buffer, sizeof buffer, 0));) {
		if (got < 0 && errno != EINTR)
			return gt_fail(error, GT_ERROR_IO, "%s does not answer: %s", name,
				       errno == EAGAIN ? "it timed out" : g_strerror(errno));
		g_string_append_len(answer, buffer, MAX(got, 0));
		if (answer->len > GT_MAX_ANSWER_BYTES || gt_now_ns() > deadline_ns)
			return gt_fail(error, GT_ERROR_FORMAT,
				       "%s sends more than %d MiB, or for longer than %d s", name,
				       GT_MAX_ANSWER_BYTES >> 20, LONGEST_ANSWER_S);
	}
	return true;
}

static GString *converse(int fd, int pid, const char *request, GError **error)
{
	g_autofree char *name = g_strdup_printf("the socket of process %d", pid);
	g_autoptr(GString) answer = g_string_new(NULL);
	// If this fails, so does receiving.
	send(fd, request, strlen(request), MSG_NOSIGNAL);
	return receive_all(fd, answer, name, error) ? g_steal_pointer(&answer) : NULL;
}

GString *gt_client_request(int pid, const char *request, GError **error)
{
	int local_pid = pid, failure = 0;
	int64_t switches;
	gt_proc_thread_status(pid, pid, &local_pid, &switches);
	g_autofree char *pattern = g_strdup_printf("/*/%d-????????.sock", local_pid);
	g_autoptr(GArray) listeners = gt_unix_listeners(pid);
	for (unsigned i = 0; i < listeners->len; i++) {
		const char *path = g_array_index(listeners, struct gt_unix_listener, i).path;
		if (!GT_MATCHES(path, pattern))
			continue;
		gt_autofd int fd = connect_to(pid, path);
		if (fd < 0)
			failure = errno;
		else if (is_served_by(fd, pid))
			return converse(fd, pid, request, error);
	}
	if (failure)
		gt_fail(error, GT_ERROR_DENIED, "cannot connect to the socket of process %d: %s%s",
			pid, g_strerror(failure),
			failure == EACCES ? "; run as its user or as root" : "");
	else
		gt_fail(error, GT_ERROR_GONE,
			"process %d serves no socket: it was not started by `graphtop run`, has "
			"run no step yet, or could not create one",
			pid);
	return NULL;
}

struct gt_snapshot *gt_snapshot_from_socket(int pid, enum gt_depth depth, GError **error)
{
	g_autofree char *name = g_strdup_printf("the socket of process %d", pid);
	g_autoptr(GString) answer = gt_client_request(
		pid, depth == GT_DEPTH_DETAILS ? "graphs 1\n" : "snapshot 1\n", error);
	return answer ? gt_snapshot_from_answer(answer->str, answer->len, name, error) : NULL;
}
