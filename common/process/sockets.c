#include "common/process/sockets.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "common/freestanding/glob.h"
#include "common/process/procfs.h"

/* Each 32-bit group of @p hex is printed in host order. */
static void format_address(const char *hex, int port, char *out, size_t size)
{
	struct in6_addr address = { 0 };
	size_t groups = MIN(strlen(hex) / 8, 4);
	for (size_t i = 0; i < groups; i++) {
		char group[9] = { 0 };
		address.s6_addr32[i] = (uint32_t)strtoul(memcpy(group, hex + 8 * i, 8), NULL, 16);
	}
	char text[INET6_ADDRSTRLEN];
	bool is_v4 = groups == 1 || IN6_IS_ADDR_V4MAPPED(&address);
	inet_ntop(is_v4 ? AF_INET : AF_INET6, &address.s6_addr32[is_v4 && groups > 1 ? 3 : 0], text,
		  sizeof text);
	g_snprintf(out, size, is_v4 ? "%s:%d" : "[%s]:%d", text, port);
}

static void add_socket(GArray *sockets, char *line)
{
	enum {
		LOCAL = 1,
		REMOTE,
		STATE,
		INODE = 9,
		COLUMNS
	};
	char *column[COLUMNS], *rest;
	for (int i = 0; i < COLUMNS; i++)
		if (!(column[i] = strtok_r(i ? NULL : line, " ", &rest)))
			return;
	char *local_port = strchr(column[LOCAL], ':'), *remote_port = strchr(column[REMOTE], ':');
	long state = strtol(column[STATE], NULL, 16);
	if (!local_port || !remote_port ||
	    (state != TCP_LISTEN && state != TCP_ESTABLISHED && state != TCP_SYN_SENT))
		return;
	*local_port++ = *remote_port++ = '\0';
	struct gt_tcp_socket socket = {
		.inode = strtoull(column[INODE], NULL, 10),
		.listening = state == TCP_LISTEN,
		.connecting = state == TCP_SYN_SENT,
		.local_port = (int)strtol(local_port, NULL, 16),
		.remote_port = (int)strtol(remote_port, NULL, 16),
	};
	format_address(column[LOCAL], socket.local_port, socket.local, sizeof socket.local);
	format_address(column[REMOTE], socket.remote_port, socket.remote, sizeof socket.remote);
	socket.remote_is_local = !socket.listening && (g_str_equal(column[LOCAL], column[REMOTE]) ||
						       g_str_has_prefix(socket.remote, "127."));
	g_array_append_val(sockets, socket);
}

GArray *gt_tcp_sockets(int pid)
{
	static const char *const tables[] = { "tcp", "tcp6" };
	GArray *sockets = g_array_new(FALSE, FALSE, sizeof(struct gt_tcp_socket));
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		g_autofree char *text = gt_proc_read("%d/net/%s", pid, tables[i]);
		for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
			add_socket(sockets, line);
	}
	return sockets;
}

uint64_t gt_tcp_peer(const GArray *sockets, const struct gt_tcp_socket *socket)
{
	uint64_t listener = 0;
	for (unsigned i = 0; socket->remote_is_local && i < sockets->len; i++) {
		const struct gt_tcp_socket *other =
			&g_array_index(sockets, struct gt_tcp_socket, i);
		if (other->inode && g_str_equal(other->local, socket->remote) &&
		    g_str_equal(other->remote, socket->local))
			return other->inode;
		if (other->listening && other->local_port == socket->remote_port)
			listener = other->inode;
	}
	return listener;
}

static void add_listener(GArray *listeners, char *line)
{
	enum {
		FLAGS = 3,
		INODE = 6,
		COLUMNS,
		ACCEPTS_CONNECTIONS = 1 << 16
	};
	char *column[COLUMNS], *path;
	for (int i = 0; i < COLUMNS; i++)
		if (!(column[i] = strtok_r(i ? NULL : line, " ", &path)))
			return;
	struct gt_unix_listener listener = { .inode = strtoull(column[INODE], NULL, 10) };
	if (strtoul(column[FLAGS], NULL, 16) & ACCEPTS_CONNECTIONS &&
	    g_strlcpy(listener.path, path, sizeof listener.path) < sizeof listener.path)
		g_array_append_val(listeners, listener);
}

GArray *gt_unix_listeners(int pid)
{
	GArray *listeners = g_array_new(FALSE, FALSE, sizeof(struct gt_unix_listener));
	g_autofree char *text = gt_proc_read("%d/net/unix", pid);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		add_listener(listeners, line);
	return listeners;
}

bool gt_address_is_loopback(const char *host)
{
	return GT_MATCHES(host, "localhost", "127.*[0-9]", "::1", "\\[::1\\]", "0.0.0.0",
			  "\\[::\\]");
}

bool gt_address_is_local(int pid, const char *host)
{
	if (gt_address_is_loopback(host))
		return true;
	if (g_str_equal(host, g_get_host_name())) {
		g_autofree char *ours = gt_proc_link("self/ns/net");
		g_autofree char *theirs = gt_proc_link("%d/ns/net", pid);
		return g_strcmp0(ours, theirs) == 0;
	}
	// The routing table lists each of the namespace's IPv4 addresses, followed by its kind.
	g_autofree char *routes = gt_proc_read("%d/net/fib_trie", pid);
	g_autofree char *leaf = g_strdup_printf("|-- %s\n", host);
	for (const char *at = routes; at && (at = strstr(at, leaf));) {
		at += strlen(leaf);
		if (g_str_has_prefix(at + strspn(at, " "), "/32 host LOCAL"))
			return true;
	}
	return false;
}

GArray *gt_socket_holders(struct gt_holders *holders, uint64_t inode)
{
	g_autofree char *link = g_strdup_printf("socket:[%" PRIu64 "]", inode);
	return gt_holders_find(holders, link, O_RDWR);
}

bool gt_socket_is_held_by(struct gt_holders *holders, uint64_t inode, int pid)
{
	g_autoptr(GArray) pids = gt_socket_holders(holders, inode);
	for (unsigned i = 0; i < pids->len; i++)
		if (g_array_index(pids, int, i) == pid)
			return true;
	return false;
}

int64_t gt_socket_owner(struct gt_holders *holders, uint64_t inode)
{
	g_autoptr(GArray) pids = gt_socket_holders(holders, inode);
	int64_t oldest = GT_ABSENT, start = INT64_MAX;
	for (unsigned i = 0; i < pids->len; i++) {
		struct gt_proc_stat stat;
		if (gt_proc_stat(g_array_index(pids, int, i), 0, &stat) &&
		    stat.start_ticks < start) {
			oldest = g_array_index(pids, int, i);
			start = stat.start_ticks;
		}
	}
	return oldest;
}
