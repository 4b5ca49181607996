#include "common/process/socket_diag.h"

#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <sched.h>
#include <string.h>

#include "common/process/procfs.h"

enum {
	ANSWER_BYTES = 32 << 10,
	ESTABLISHED = 1,
};

static int open_here(void)
{
	return socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
}

/* A socket stays in the namespace where it was made, after the thread that made it has ended. */
static void *open_there(void *path)
{
	gt_autofd int namespace = open(path, O_RDONLY | O_CLOEXEC);
	return GINT_TO_POINTER(setns(namespace, CLONE_NEWNET) == 0 ? open_here() : -1);
}

int gt_socket_diag_open(int pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/ns/net", pid);
	g_autofree char *ours = gt_proc_link("self/ns/net"), *theirs = g_file_read_link(path, NULL);
	if (g_strcmp0(ours, theirs) == 0)
		return open_here();
	return GPOINTER_TO_INT(g_thread_join(g_thread_new("sock_diag", open_there, path)));
}

struct query {
	const void *request;
	size_t request_bytes, answer_bytes; /**< Attributes follow each answer. */
	int flags, attribute;
	void (*take)(const void *answer, const void *value, size_t size, void *data);
	void *data;
};

static void take_answer(const struct query *query, struct nlmsghdr *header)
{
	int left = (int)header->nlmsg_len - (int)NLMSG_SPACE(query->answer_bytes);
	for (struct rtattr *each = (void *)((char *)header + NLMSG_SPACE(query->answer_bytes));
	     RTA_OK(each, left); each = RTA_NEXT(each, left))
		if (each->rta_type == query->attribute)
			query->take(NLMSG_DATA(header), RTA_DATA(each), RTA_PAYLOAD(each),
				    query->data);
}

/* The kernel has each part of its answer ready by the time that we ask for it. */
static void ask(int diag, const struct query *query)
{
	g_autofree struct nlmsghdr *buffer = g_malloc0(ANSWER_BYTES);
	buffer->nlmsg_len = NLMSG_LENGTH(query->request_bytes);
	buffer->nlmsg_type = SOCK_DIAG_BY_FAMILY;
	buffer->nlmsg_flags = NLM_F_REQUEST | query->flags;
	memcpy(NLMSG_DATA(buffer), query->request, query->request_bytes);
	if (send(diag, buffer, buffer->nlmsg_len, 0) < 0)
		return;
	for (ssize_t left; (left = recv(diag, buffer, ANSWER_BYTES, 0)) > 0;)
		for (struct nlmsghdr *each = buffer; left > 0 && NLMSG_OK(each, (size_t)left);
		     each = NLMSG_NEXT(each, left))
			if (each->nlmsg_type == SOCK_DIAG_BY_FAMILY)
				take_answer(query, each);
}

static void take_peer(const void *answer, const void *value, size_t size, void *peer)
{
	(void)answer;
	memcpy(peer, value, MIN(size, sizeof(uint32_t)));
}

uint64_t gt_socket_diag_unix_peer(int diag, uint64_t inode)
{
	struct unix_diag_req request = { .sdiag_family = AF_UNIX,
					 .udiag_ino = (uint32_t)inode,
					 .udiag_show = UDIAG_SHOW_PEER,
					 .udiag_cookie = { INET_DIAG_NOCOOKIE,
							   INET_DIAG_NOCOOKIE } };
	uint32_t peer = 0;
	ask(diag, &(struct query){ &request, sizeof request, sizeof(struct unix_diag_msg), 0,
				   UNIX_DIAG_PEER, take_peer, &peer });
	return peer;
}

static void take_traffic(const void *answer, const void *value, size_t size, void *traffic)
{
	const struct inet_diag_msg *connection = answer;
	struct tcp_info info = { 0 };
	memcpy(&info, value, MIN(size, sizeof info));
	g_hash_table_insert(traffic, GUINT_TO_POINTER(connection->idiag_inode),
			    GSIZE_TO_POINTER(info.tcpi_bytes_acked + info.tcpi_bytes_received));
}

GHashTable *gt_socket_diag_traffic(int diag)
{
	static const uint8_t families[] = { AF_INET, AF_INET6 };
	GHashTable *traffic = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		struct inet_diag_req_v2 request = { .sdiag_family = families[i],
						    .sdiag_protocol = IPPROTO_TCP,
						    .idiag_ext = 1 << (INET_DIAG_INFO - 1),
						    .idiag_states = 1 << ESTABLISHED };
		ask(diag, &(struct query){ &request, sizeof request, sizeof(struct inet_diag_msg),
					   NLM_F_DUMP, INET_DIAG_INFO, take_traffic, traffic });
	}
	return traffic;
}
