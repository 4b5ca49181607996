#include "runtime/server.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/answer.h"
#include "runtime/endpoint.h"
#include "runtime/notes.h"
#include "runtime/slots.h"

#define SECOND UINT64_C(1000000000)
#define IDLE_TIMEOUT_NS (2 * SECOND)
#define CONNECTION_TIMEOUT_NS (10 * SECOND)

/* The server uses at most 5% of a processor. It sleeps once it is this far over that budget. */
#define LARGEST_BURST_NS (2 * SECOND)
enum {
	WALL_TIME_PER_CPU_TIME = 20,
	MOST_CLIENTS = 4,
	LONGEST_REQUEST = 64,
	HEARTBEAT_MS = 1000,
};

struct client {
	struct gt_endpoint endpoint;
	uint64_t connected_ns, active_ns;
	char request[LONGEST_REQUEST + 1];
	size_t received, sent;
	struct gt_outbuf answer;
};

static struct gt_endpoint listener;
static struct client clients[MOST_CLIENTS];

static void close_client(struct client *client)
{
	gt_endpoint_close(&client->endpoint);
	gt_slots_answer_free(&client->answer);
	*client = (struct client){ 0 };
}

static void accept_client(struct client *client, uint64_t now_ns)
{
	struct ucred peer;
	socklen_t size = sizeof peer;
	int fd = accept4(listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (fd < 0)
		return;
	*client =
		(struct client){ gt_endpoint_of(fd), .connected_ns = now_ns, .active_ns = now_ns };
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
	    (peer.uid != 0 && peer.uid != geteuid()))
		close_client(client);
}

/* receive_request() and send_answer() return false when the connection should be closed. */
static bool receive_request(struct client *client)
{
	ssize_t got = recv(client->endpoint.fd, client->request + client->received,
			   LONGEST_REQUEST - client->received, 0);
	if (got < 0)
		return errno == EAGAIN;
	client->received += (size_t)got;
	size_t length = strcspn(client->request, "\r\n");
	if (got > 0 && length == client->received && length < LONGEST_REQUEST)
		return true;
	client->request[length] = '\0';
	client->answer = gt_slots_answer_new(client->request);
	return client->answer.length > 0;
}

static bool send_answer(struct client *client)
{
	ssize_t sent = send(client->endpoint.fd, client->answer.bytes + client->sent,
			    client->answer.length - client->sent, MSG_NOSIGNAL);
	if (sent < 0)
		return errno == EAGAIN;
	client->sent += (size_t)sent;
	return client->sent < client->answer.length;
}

static void serve_client(struct client *client, bool is_ready, uint64_t now_ns)
{
	if (is_ready)
		client->active_ns = now_ns;
	if (!gt_endpoint_is_ours(&client->endpoint) ||
	    now_ns - client->connected_ns > CONNECTION_TIMEOUT_NS ||
	    now_ns - client->active_ns > IDLE_TIMEOUT_NS ||
	    (is_ready && !(client->answer.bytes ? send_answer(client) : receive_request(client))))
		close_client(client);
}

static void poll_once(void)
{
	struct pollfd polled[MOST_CLIENTS + 1];
	struct client *free_client = NULL;
	for (int i = 0; i < MOST_CLIENTS; i++) {
		bool is_taken = clients[i].endpoint.inode;
		polled[i] = (struct pollfd){ is_taken ? clients[i].endpoint.fd : -1,
					     clients[i].answer.bytes ? POLLOUT : POLLIN, 0 };
		free_client = is_taken ? free_client : &clients[i];
	}
	polled[MOST_CLIENTS] =
		(struct pollfd){ free_client && listener.inode ? listener.fd : -1, POLLIN, 0 };
	poll(polled, MOST_CLIENTS + 1, HEARTBEAT_MS);

	uint64_t now_ns = gt_clock_ns(CLOCK_MONOTONIC);
	SET(GET(gt_slots_self)->heartbeat_ns, now_ns);
	for (int i = 0; i < MOST_CLIENTS; i++)
		if (clients[i].endpoint.inode)
			serve_client(&clients[i], polled[i].revents, now_ns);
	// A host that closes all its descriptors has closed ours too.
	if (listener.inode && !gt_endpoint_is_ours(&listener)) {
		listener = (struct gt_endpoint){ 0 };
		gt_endpoint_listen(&listener);
	} else if (free_client && polled[MOST_CLIENTS].revents) {
		accept_client(free_client, now_ns);
	}
}

/* Sleep, and extend the clients' timeouts, because the delay is not their fault. */
static void throttle(uint64_t ns)
{
	nanosleep(&(struct timespec){ (time_t)(ns / SECOND), (long)(ns % SECOND) }, NULL);
	for (int i = 0; i < MOST_CLIENTS; i++) {
		clients[i].connected_ns += ns;
		clients[i].active_ns += ns;
	}
}

static void *serve(void *unused)
{
	prctl(PR_SET_NAME, GT_SERVER_THREAD_NAME);
	for (uint64_t worked_ns = 0, budget_end_ns = 0;;) {
		poll_once();
		uint64_t now_ns = gt_clock_ns(CLOCK_MONOTONIC);
		uint64_t work_ns = gt_clock_ns(CLOCK_THREAD_CPUTIME_ID) - worked_ns;
		worked_ns += work_ns;
		budget_end_ns = (budget_end_ns > now_ns ? budget_end_ns : now_ns) +
				work_ns * WALL_TIME_PER_CPU_TIME;
		if (budget_end_ns - now_ns > LARGEST_BURST_NS)
			throttle(budget_end_ns - now_ns - LARGEST_BURST_NS);
	}
	return unused;
}

void gt_slots_server_start(void)
{
	const char *problem = gt_endpoint_listen(&listener);
	sigset_t all, before;
	pthread_t thread;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, serve, NULL) == 0) {
		pthread_detach(thread);
	} else {
		gt_endpoint_close(&listener);
		problem = "no thread can be started for it";
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (problem)
		gt_slot_note_no_socket(problem);
}

void gt_slots_server_after_fork(void)
{
	gt_endpoint_close(&listener);
	// The server may have been halfway through changing an answer, so those are not unmapped.
	for (int i = 0; i < MOST_CLIENTS; i++) {
		gt_endpoint_close(&clients[i].endpoint);
		clients[i] = (struct client){ 0 };
	}
}
