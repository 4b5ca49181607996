/*
 * Ranks may know their store by different names: one as "localhost", and the others by a host name.
 * So each records the name that it was given, and the addresses that the connections really use.
 */
#include "inspector/decode/store.h"

#include <string.h>

#include "common/base/text.h"
#include "common/process/procfs.h"
#include "common/process/sockets.h"

struct store {
	const struct gt_look *look;
	int port;
	GPtrArray *names, *client_hosts;
};

static char *join_words(GPtrArray *words)
{
	gt_each(char, word, words)
		g_strdelimit(word, " ", '_');
	g_ptr_array_add(words, NULL);
	return words->len > 1 ? g_strjoinv(" ", (char **)words->pdata) : NULL;
}

static bool is_ours(const struct store *store, const struct gt_tcp_socket *socket)
{
	return gt_socket_is_held_by(store->look->index->holders, socket->inode,
				    store->look->target->pid);
}

/* Returns whether the process's own sockets show that the store is in its network namespace. */
static bool follow_own_sockets(const struct store *store, const GArray *sockets)
{
	bool is_local = false;
	for (unsigned i = 0; i < sockets->len; i++) {
		const struct gt_tcp_socket *socket =
			&g_array_index(sockets, struct gt_tcp_socket, i);
		if ((socket->listening ? socket->local_port : socket->remote_port) != store->port ||
		    !is_ours(store, socket))
			continue;
		if (socket->listening || socket->remote_is_local)
			is_local = true;
		else
			gt_text_add_once(store->names, socket->remote);
	}
	return is_local;
}

static void add_client(const struct store *store, const struct gt_tcp_socket *socket)
{
	struct gt_process *process = store->look->process;
	bool is_remote = !socket->listening && !socket->remote_is_local;
	if (is_remote && socket->local_port == store->port) {
		g_autofree char *host = gt_text_capture(socket->remote, "^\\[?(.*?)\\]?:\\d+$");
		gt_text_add_once(store->client_hosts, host);
		gt_text_add_once(store->names, socket->local);
	} else if (!is_remote &&
		   (socket->listening ? socket->local_port : socket->remote_port) == store->port) {
		int64_t pid = gt_socket_owner(store->look->index->holders, socket->inode);
		process->knows_clients &= pid != GT_ABSENT;
		if (pid != GT_ABSENT && !gt_numbers_have(process->clients, pid))
			gt_number_add(process->clients, pid);
	}
}

static void decode_sockets(const struct store *store, const char *host)
{
	struct gt_process *process = store->look->process;
	const GArray *sockets = gt_look_sockets(store->look)->tcp;
	int tid = store->look->target->live_tid;
	if (!follow_own_sockets(store, sockets) && !gt_address_is_local(tid, host))
		return;
	g_autofree char *network = gt_proc_link("%d/ns/net", tid);
	g_ptr_array_add(store->names, g_strdup_printf("%s/%s/%s:%d", process->host,
						      process->boot_id ? process->boot_id : "",
						      network ? network : "", store->port));
	process->knows_clients = true;
	for (unsigned i = 0; i < sockets->len; i++)
		add_client(store, &g_array_index(sockets, struct gt_tcp_socket, i));
}

void gt_store_decode_server(const struct gt_look *look, const char *host, int port)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) client_hosts = g_ptr_array_new_with_free_func(g_free);
	// A core does not tell its host or its sockets, so only the name is left.
	if (look->target->core || !gt_address_is_loopback(host))
		g_ptr_array_add(names, g_strdup_printf("%s:%d", host, port));
	if (!look->target->core)
		decode_sockets(&(struct store){ look, port, names, client_hosts }, host);
	gt_text_replace(&look->process->cluster, join_words(names));
	gt_text_replace(&look->process->client_hosts, join_words(client_hosts));
}

void gt_store_decode_file(const struct gt_look *look, const char *path)
{
	gt_text_replace(&look->process->cluster,
			g_strdelimit(g_strconcat("file:", path, NULL), " ", '_'));
}
