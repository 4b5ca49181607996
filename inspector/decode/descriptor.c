/* What is behind the file descriptor that a thread is blocked on. */
#include <fcntl.h>

#include "common/target/descriptors.h"
#include "inspector/decode/waits.h"

static bool reaches_another_host(int pid, uint64_t inode)
{
	g_autoptr(GArray) sockets = gt_tcp_sockets(pid);
	for (unsigned i = 0; i < sockets->len; i++) {
		const struct gt_tcp_socket *socket =
			&g_array_index(sockets, struct gt_tcp_socket, i);
		if (socket->inode == inode)
			return !socket->listening && !socket->remote_is_local;
	}
	return false;
}

void gt_descriptor_wait_decode(const struct gt_look *look, int fd, bool writing,
			       struct gt_thread *thread)
{
	int tid = look->target->live_tid;
	if (!tid) // a core holds no descriptors
		return;
	g_autofree char *link = gt_proc_link("%d/fd/%d", tid, fd);
	struct statx file;
	if (!link || !gt_proc_stat_descriptor(tid, fd, &file))
		return;
	if (S_ISFIFO(file.stx_mode)) {
		thread->wait = writing ? GT_WAIT_PIPE_WRITE : GT_WAIT_PIPE_READ;
		g_autoptr(GArray) pids =
			gt_holders_find(look->holders, link, writing ? O_RDONLY : O_WRONLY);
		for (unsigned i = 0; i < pids->len; i++)
			gt_number_add(thread->peers, g_array_index(pids, int, i));
	} else if (S_ISSOCK(file.stx_mode)) {
		thread->wait =
			reaches_another_host(tid, file.stx_ino) ? GT_WAIT_NETWORK : GT_WAIT_SOCKET;
	}
	g_free(thread->wait_name);
	thread->wait_name = g_steal_pointer(&link);
}
