/* What is behind the file descriptors that a thread is blocked on. */
#include <fcntl.h>
#include <string.h>

#include "common/base/text.h"
#include "common/freestanding/glob.h"
#include "common/process/socket_diag.h"
#include "common/process/sockets.h"
#include "inspector/decode/waits.h"

/** What one descriptor leads to. */
struct far_end {
	enum gt_wait_kind wait;
	char *name;
	GArray *pids; /**< The pids (int) that hold the other end, or NULL if they are unknown. */
	uint64_t tcp_inode;
};

static GArray *holders_of_socket(const struct gt_look *look, uint64_t inode)
{
	return inode ? gt_socket_holders(look->index->holders, inode) : NULL;
}

static void follow_tcp(const struct gt_look *look, const struct gt_tcp_socket *socket,
		       struct far_end *end)
{
	gt_text_replace(&end->name, g_strdup(socket->listening ? socket->local : socket->remote));
	if (socket->listening) {
		end->wait = GT_WAIT_LISTEN;
		return;
	}
	end->wait = socket->remote_is_local ? GT_WAIT_SOCKET : GT_WAIT_NETWORK;
	end->pids = holders_of_socket(look, gt_tcp_peer(gt_look_sockets(look)->tcp, socket));
	end->tcp_inode = socket->inode;
}

static void follow_socket(const struct gt_look *look, uint64_t inode, struct far_end *end)
{
	const struct gt_socket_tables *tables = gt_look_sockets(look);
	for (unsigned i = 0; i < tables->tcp->len; i++)
		if (g_array_index(tables->tcp, struct gt_tcp_socket, i).inode == inode) {
			follow_tcp(look, &g_array_index(tables->tcp, struct gt_tcp_socket, i), end);
			return;
		}
	for (unsigned i = 0; i < tables->listeners->len; i++)
		if (g_array_index(tables->listeners, struct gt_unix_listener, i).inode == inode) {
			end->wait = GT_WAIT_LISTEN;
			return;
		}
	end->wait = GT_WAIT_SOCKET;
	end->pids = holders_of_socket(look, gt_socket_diag_unix_peer(tables->diag, inode));
}

static struct far_end follow(const struct gt_look *look, struct gt_polled polled)
{
	int tid = look->target->live_tid;
	struct far_end end = { GT_WAIT_UNKNOWN, gt_proc_link("%d/fd/%d", tid, polled.fd), NULL, 0 };
	struct statx file;
	if (!end.name || !gt_proc_stat_descriptor(tid, polled.fd, &file))
		return end;
	if (S_ISFIFO(file.stx_mode)) {
		end.wait = polled.is_writing ? GT_WAIT_PIPE_WRITE : GT_WAIT_PIPE_READ;
		end.pids = gt_holders_find(look->index->holders, end.name,
					   polled.is_writing ? O_RDONLY : O_WRONLY);
	} else if (S_ISSOCK(file.stx_mode)) {
		follow_socket(look, file.stx_ino, &end);
	} else if (!polled.is_writing &&
		   GT_MATCHES(end.name, "/dev/pts/[0-9]*", "/dev/tty*", "/dev/console")) {
		end.wait = GT_WAIT_TERMINAL;
	}
	return end;
}

static void add_peers(struct gt_thread *thread, const GArray *pids)
{
	for (unsigned i = 0; pids && i < pids->len; i++)
		if (!gt_numbers_have(thread->peers, g_array_index(pids, int, i)))
			gt_number_add(thread->peers, g_array_index(pids, int, i));
}

static void add_traffic(const struct gt_look *look, uint64_t inode, struct gt_thread *thread)
{
	struct gt_socket_tables *tables = gt_look_sockets(look);
	tables->traffic = tables->traffic ? tables->traffic : gt_socket_diag_traffic(tables->diag);
	thread->socket += inode;
	thread->socket_bytes +=
		GPOINTER_TO_SIZE(g_hash_table_lookup(tables->traffic, GSIZE_TO_POINTER(inode)));
}

/* Among several descriptors, the one of the highest rank names the wait. */
static int rank(enum gt_wait_kind wait)
{
	static const int ranks[] = {
		[GT_WAIT_LISTEN] = 5,	 [GT_WAIT_TERMINAL] = 4,   [GT_WAIT_NETWORK] = 3,
		[GT_WAIT_PIPE_READ] = 2, [GT_WAIT_PIPE_WRITE] = 2, [GT_WAIT_SOCKET] = 1
	};
	return wait < G_N_ELEMENTS(ranks) ? ranks[wait] : 0;
}

void gt_waits_decode_descriptors(const struct gt_look *look, const struct gt_polled *polled,
				 size_t count, struct gt_thread *thread)
{
	if (!look->target->live_tid) // A core holds no descriptors.
		return;
	enum gt_wait_kind best = GT_WAIT_UNKNOWN;
	bool are_pipes = true, are_known = count > 0;
	for (size_t i = 0; i < count; i++) {
		struct far_end end = follow(look, polled[i]);
		g_autoptr(GArray) pids = end.pids;
		g_autofree char *name = end.name;
		add_peers(thread, pids);
		if (end.tcp_inode)
			add_traffic(look, end.tcp_inode, thread);
		are_known = are_known && pids && pids->len;
		are_pipes = are_pipes &&
			    (end.wait == GT_WAIT_PIPE_READ || end.wait == GT_WAIT_PIPE_WRITE);
		if (count == 1 || rank(end.wait) > rank(best) ||
		    (end.tcp_inode && end.wait == best)) {
			best = end.wait;
			gt_text_replace(&thread->wait_name, g_steal_pointer(&name));
		}
	}
	thread->peers_known = are_known;
	thread->reads_input = count == 1 && polled->fd == STDIN_FILENO;
	bool stands_for_all = count == 1 || are_pipes || rank(best) >= rank(GT_WAIT_NETWORK);
	if (best != GT_WAIT_UNKNOWN && stands_for_all)
		thread->wait = best;
	else if (thread->wait == GT_WAIT_FILE && thread->wait_name)
		gt_waits_decode_file(look, thread->wait_name, thread);
}

void gt_waits_decode_file(const struct gt_look *look, const char *path, struct gt_thread *thread)
{
	int tid = look->target->live_tid;
	g_autofree char *directory = *path == '/' || !tid ? NULL : gt_proc_link("%d/cwd", tid);
	bool is_relative = directory && !strchr(path, ':');
	gt_text_replace(&thread->wait_name,
			is_relative
				? g_canonicalize_filename(path, *directory == '/' ? directory : "/")
				: g_strdup(path));
	const struct gt_mount *mount = gt_target_remote_mount(look->target, thread->wait_name);
	// Nearly every file of a container is on an overlay, so naming that mount would not help.
	if (mount && !g_str_equal(mount->type, "overlay"))
		gt_text_replace(&thread->mount, g_strdup(mount->name));
}

void gt_waits_decode_file_lock(const struct gt_look *look, const char *path, uint64_t inode,
			       struct gt_thread *thread)
{
	thread->wait = GT_WAIT_FILE_LOCK;
	gt_waits_decode_file(look, path, thread);
	if (!look->target->live_tid)
		return;
	g_autoptr(GArray) pids =
		gt_holders_find_lock(look->index->holders, thread->wait_name, inode);
	add_peers(thread, pids);
	thread->peers_known = pids->len > 0;
}
