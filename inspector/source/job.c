#include "inspector/source/job.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/freestanding/slots/layout.h"
#include "common/process/descriptors.h"
#include "common/process/maps.h"
#include "common/process/procfs.h"
#include "common/process/sockets.h"
#include "inspector/frameworks/detect.h"

static bool is_runtime_mapping(const char *name)
{
	return strstr(name, GT_SLOTS_MAPPING) || gt_framework_of_library(name);
}

bool gt_pid_has_runtime(int pid)
{
	return gt_maps_find(pid, is_runtime_mapping);
}

GArray *gt_pids_with_runtime(void)
{
	GArray *candidates = g_array_new(FALSE, FALSE, sizeof(int64_t));
	g_autoptr(GArray) pids = gt_proc_numbers(".");
	for (unsigned i = 0; i < pids->len; i++)
		if (g_array_index(pids, int, i) != getpid() &&
		    gt_pid_has_runtime(g_array_index(pids, int, i)))
			gt_number_add(candidates, g_array_index(pids, int, i));
	return candidates;
}

static bool is_connection_of(int pid, const struct gt_tcp_socket *socket,
			     struct gt_holders *holders)
{
	return !socket->listening && gt_socket_is_held_by(holders, socket->inode, pid);
}

static void locate_by_path(int pid, struct gt_member *member, struct gt_holders *holders)
{
	g_autoptr(GArray) listeners = gt_unix_listeners(pid);
	member->presence = GT_PRESENCE_ABSENT;
	for (unsigned i = 0; i < listeners->len; i++) {
		const struct gt_unix_listener *listener =
			&g_array_index(listeners, struct gt_unix_listener, i);
		if (g_str_equal(listener->path, member->address + strlen("unix:"))) {
			member->presence = GT_PRESENCE_LISTENING;
			member->pid = gt_socket_owner(holders, listener->inode);
		}
	}
}

static void locate(int pid, struct gt_member *member, const GArray *sockets,
		   struct gt_holders *holders)
{
	const char *colon = strrchr(member->address, ':');
	if (!colon)
		return;
	g_autofree char *host = g_strndup(member->address, (size_t)(colon - member->address));
	long port = strtol(colon + 1, NULL, 10);
	if (port == 0 || !gt_address_is_local(pid, host))
		return;
	member->presence = GT_PRESENCE_ABSENT;
	for (unsigned i = 0; i < sockets->len; i++) {
		const struct gt_tcp_socket *socket =
			&g_array_index(sockets, struct gt_tcp_socket, i);
		if (socket->listening && socket->local_port == port) {
			member->presence = GT_PRESENCE_LISTENING;
			member->pid = gt_socket_owner(holders, socket->inode);
		} else if (socket->remote_port == port && socket->remote_is_local) {
			member->connected |=
				!socket->connecting && is_connection_of(pid, socket, holders);
		}
	}
}

static bool is_remote_client(const struct gt_process *process)
{
	gt_each(struct gt_thread, thread, process->threads)
		if (thread->entry_facts.kinds & GT_FRAME_REMOTE_CLIENT)
			return true;
	return false;
}

/* A plain client has no cluster definition; its connections show which servers it uses. */
static void add_servers(struct gt_process *process, const GArray *sockets,
			struct gt_holders *holders)
{
	for (unsigned i = 0; i < sockets->len; i++) {
		const struct gt_tcp_socket *socket =
			&g_array_index(sockets, struct gt_tcp_socket, i);
		if (!socket->remote_is_local ||
		    !is_connection_of((int)process->pid, socket, holders))
			continue;
		struct gt_member *server = gt_process_add_member(process);
		server->address = g_strdup_printf("localhost:%d", socket->remote_port);
		locate((int)process->pid, server, sockets, holders);
		if (server->pid == GT_ABSENT || !gt_pid_has_runtime((int)server->pid))
			g_ptr_array_remove(process->members, server);
	}
}

void gt_job_locate_members(struct gt_process *process, struct gt_proc_index *index)
{
	struct gt_holders *holders = index->holders;
	if (!process->members->len && !is_remote_client(process))
		return;
	g_autoptr(GArray) sockets = gt_proc_index_tcp_sockets(index, (int)process->pid);
	gt_each(struct gt_member, member, process->members)
		if (g_str_has_prefix(member->address, "unix:"))
			locate_by_path((int)process->pid, member, holders);
		else
			locate((int)process->pid, member, sockets, holders);
	if (!process->members->len)
		add_servers(process, sockets, holders);
}
