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
	g_autofree char *info = gt_proc_read("%d/fdinfo/%d", holder->pid, holder->fd);
	long opened = strtol(gt_proc_field(info, "flags"), NULL, 8) & O_ACCMODE;
	return info && (opened == O_RDWR || opened == mode);
}

GArray *gt_holders_find(struct gt_holders *holders, const char *link, int mode)
{
	if (!holders->by_link)
		holders->by_link = index_host();
	const GArray *list = g_hash_table_lookup(holders->by_link, link);
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(int));
	for (unsigned i = 0; list && i < list->len; i++) {
		const struct holder *holder = &g_array_index(list, struct holder, i);
		bool is_listed =
			pids->len && g_array_index(pids, int, pids->len - 1) == holder->pid;
		if (!is_listed && is_open_for(holder, mode))
			g_array_append_val(pids, holder->pid);
	}
	return pids;
}

char *gt_socket_link(uint64_t inode)
{
	return g_strdup_printf("socket:[%" PRIu64 "]", inode);
}
