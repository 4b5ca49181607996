/* Connections between tasks, and the threads that accept and read them. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/executor/task.h"

enum {
	HELLO_TIMEOUT_MS = 5000,
	ACCEPT_PAUSE_MS = 100,
};

static void *read_frames(void *data)
{
	struct ex_link *link = data;
	gt_rt_thread_role(GT_RT_ROLE_HELPER, NULL);
	struct ex_frame frame;
	struct ex_error cause;
	while (ex_wire_receive(link->fd, &frame, &cause) &&
	       link->task->on_frame(link, &frame, &cause))
		continue;

	pthread_mutex_lock(&link->task->lock);
	(void)ex_fail(&link->broken, "lost %s: %s", link->peer->task, cause.message);
	link->task->on_link_lost(link->task, link, &link->broken);
	pthread_mutex_unlock(&link->task->lock);
	// Not close(): a Send may be about to use the descriptor.
	shutdown(link->fd, SHUT_RDWR);
	return NULL;
}

// Start the link's reader. The caller holds the lock. On success the link owns @p fd.
static bool open_link(struct ex_task *task, uint32_t member, bool is_inbound, int fd)
{
	struct ex_link *link = is_inbound ? &task->inbound[member] : &task->outbound[member];
	if (link->is_open)
		return false;
	link->task = task;
	link->peer = &task->def.members[member];
	link->is_inbound = is_inbound;
	link->fd = fd;
	link->is_open = pthread_create(&link->reader, NULL, read_frames, link) == 0;
	return link->is_open;
}

static bool dial(struct ex_task *task, uint32_t member, struct ex_error *error)
{
	int fd = ex_wire_connect(task->def.members[member].path, error);
	if (fd < 0)
		return false;
	struct ex_frame hello = { .kind = EX_FRAME_HELLO };
	ex_name_copy(hello.name, task->device.name);
	if (ex_wire_send(fd, &hello, error) && open_link(task, member, false, fd))
		return true;
	close(fd);
	return ex_fail(error, "cannot set up a connection to %s", task->def.members[member].task);
}

struct ex_link *ex_link_to(struct ex_task *task, const char *peer, struct ex_error *error)
{
	uint32_t member = ex_task_find_member(task, peer);
	pthread_mutex_lock(&task->lock);
	bool is_open = task->outbound[member].is_open || dial(task, member, error);
	pthread_mutex_unlock(&task->lock);
	return is_open ? &task->outbound[member] : NULL;
}

// Only a member is let in, and only once.
static bool admit(struct ex_task *task, int fd)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	struct ex_frame hello;
	struct ex_error ignored;
	if (TEMP_FAILURE_RETRY(poll(&readable, 1, HELLO_TIMEOUT_MS)) != 1 ||
	    !ex_wire_receive(fd, &hello, &ignored) || hello.kind != EX_FRAME_HELLO)
		return false;
	uint32_t member = ex_task_find_member(task, hello.name);
	pthread_mutex_lock(&task->lock);
	bool admitted = member < task->def.member_count && open_link(task, member, true, fd);
	pthread_mutex_unlock(&task->lock);
	return admitted;
}

static void *accept_links(void *data)
{
	struct ex_task *task = data;
	gt_rt_thread_role(GT_RT_ROLE_HELPER, NULL);
	for (;;) {
		int fd = accept4(task->listener, NULL, NULL, SOCK_CLOEXEC);
		if (fd >= 0 && !admit(task, fd))
			close(fd);
		// Retry after errors such as EMFILE. POLLHUP means that the listener was shut down.
		struct pollfd hung_up = { .fd = task->listener };
		if (fd < 0 && poll(&hung_up, 1, ACCEPT_PAUSE_MS) > 0)
			return NULL;
	}
}

static void close_listener(struct ex_task *task)
{
	close(task->listener);
	unlink(task->def.members[task->def.self].path);
	task->listener = -1;
}

bool ex_task_listen(struct ex_task *task, struct ex_error *error)
{
	if (task->listener >= 0)
		return true;
	task->listener = ex_wire_listen(task->def.members[task->def.self].path, error);
	if (task->listener < 0)
		return false;
	if (pthread_create(&task->acceptor, NULL, accept_links, task) == 0)
		return true;
	close_listener(task);
	return ex_fail(error, "cannot start a thread");
}

static void shut_down(struct ex_link *link)
{
	if (link->is_open) {
		shutdown(link->fd, SHUT_RDWR);
		pthread_join(link->reader, NULL);
	}
}

void ex_links_shut_down(struct ex_task *task)
{
	if (task->listener >= 0) {
		shutdown(task->listener, SHUT_RDWR);
		pthread_join(task->acceptor, NULL);
		close_listener(task);
	}
	for (uint32_t i = 0; i < task->def.member_count; i++) {
		shut_down(&task->inbound[i]);
		shut_down(&task->outbound[i]);
	}
}

void ex_links_close(struct ex_task *task)
{
	for (uint32_t i = 0; i < task->def.member_count; i++) {
		if (task->inbound[i].is_open)
			close(task->inbound[i].fd);
		if (task->outbound[i].is_open)
			close(task->outbound[i].fd);
	}
}
