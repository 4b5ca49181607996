#include "common/target/descriptors.h"

#include <fcntl.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "common/target/procfs.h"
#include "common/text.h"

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
	if (!local_port || !remote_port || (state != TCP_LISTEN && state != TCP_ESTABLISHED))
		return;
	*local_port++ = *remote_port++ = '\0';
	struct gt_tcp_socket socket = {
		.inode = strtoull(column[INODE], NULL, 10),
		.listening = state == TCP_LISTEN,
		// Each 32-bit group is printed in host order, so 127.x.y.z ends in 7F.
		.remote_is_local = g_str_equal(column[LOCAL], column[REMOTE]) ||
				   GT_MATCHES(column[REMOTE], "??????7F", "*FFFF0000??????7F"),
		.local_port = (int)strtol(local_port, NULL, 16),
		.remote_port = (int)strtol(remote_port, NULL, 16),
	};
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

bool gt_host_is_local(int pid, const char *host)
{
	if (GT_MATCHES(host, "localhost", "127.*[0-9]", "\\[::1\\]", "0.0.0.0", "\\[::\\]"))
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

GHashTable *gt_descriptor_links(int pid)
{
	GHashTable *links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) fds = gt_proc_numbers("%d/fd", pid);
	for (unsigned i = 0; i < fds->len; i++) {
		char *link = gt_proc_link("%d/fd/%d", pid, g_array_index(fds, int, i));
		if (link)
			g_hash_table_add(links, link);
	}
	return links;
}

static bool holds(int pid, const char *wanted, int mode)
{
	g_autoptr(GArray) fds = gt_proc_numbers("%d/fd", pid);
	for (unsigned i = 0; i < fds->len; i++) {
		int fd = g_array_index(fds, int, i);
		g_autofree char *link = gt_proc_link("%d/fd/%d", pid, fd);
		if (g_strcmp0(link, wanted) != 0)
			continue;
		g_autofree char *info = gt_proc_read("%d/fdinfo/%d", pid, fd);
		long opened = strtol(gt_proc_field(info, "flags"), NULL, 8) & O_ACCMODE;
		if (mode == O_RDWR || opened == O_RDWR || opened == mode)
			return true;
	}
	return false;
}

GArray *gt_descriptor_holders(const char *link, int mode)
{
	GArray *pids = gt_proc_numbers(".");
	unsigned kept = 0;
	for (unsigned i = 0; i < pids->len; i++) {
		int pid = g_array_index(pids, int, i);
		if (pid != getpid() && holds(pid, link, mode))
			g_array_index(pids, int, kept++) = pid;
	}
	return g_array_set_size(pids, kept);
}

char *gt_socket_link(uint64_t inode)
{
	return g_strdup_printf("socket:[%" PRIu64 "]", inode);
}
