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
#define LONGEST_SILENCE_NS (2 * SECOND)
#define LONGEST_VISIT_NS (10 * SECOND)

/* The server works for 5% of the time at most, but may run this far ahead of its rest. */
#define LARGEST_DEBT_NS (2 * SECOND)
enum {
	TIME_PER_WORK = 20,
	MOST_CLIENTS = 4,
	LONGEST_REQUEST = 64,
	HEARTBEAT_MS = 1000,
};

struct client {
	struct gt_endpoint endpoint;
	uint64_t came_ns, heard_ns;
	char request[LONGEST_REQUEST + 1];
	size_t received, sent;
	struct gt_out answer;
};

static struct gt_endpoint listener;
static struct client clients[MOST_CLIENTS];

static void dismiss(struct client *client)
{
	gt_endpoint_close(&client->endpoint);
	gt_answer_free(&client->answer);
	*client = (struct client){ 0 };
}

static void admit(struct client *client, uint64_t now_ns)
{
	struct ucred peer;
	socklen_t size = sizeof peer;
	int fd = accept4(listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (fd < 0)
		return;
	*client = (struct client){ gt_endpoint_of(fd), .came_ns = now_ns, .heard_ns = now_ns };
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
	    (peer.uid != 0 && peer.uid != geteuid()))
		dismiss(client);
}

/* These two return whether the client is to stay. */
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
	client->answer = gt_answer_new(client->request);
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

static void attend(struct client *client, bool is_ready, uint64_t now_ns)
{
	if (is_ready)
		client->heard_ns = now_ns;
	if (!gt_endpoint_is_ours(&client->endpoint) ||
	    now_ns - client->came_ns > LONGEST_VISIT_NS ||
	    now_ns - client->heard_ns > LONGEST_SILENCE_NS ||
	    (is_ready && !(client->answer.bytes ? send_answer(client) : receive_request(client))))
		dismiss(client);
}

static void take_turn(void)
{
	struct pollfd polled[MOST_CLIENTS + 1];
	struct client *vacancy = NULL;
	for (int i = 0; i < MOST_CLIENTS; i++) {
		bool is_taken = clients[i].endpoint.inode;
		polled[i] = (struct pollfd){ is_taken ? clients[i].endpoint.fd : -1,
					     clients[i].answer.bytes ? POLLOUT : POLLIN, 0 };
		vacancy = is_taken ? vacancy : &clients[i];
	}
	polled[MOST_CLIENTS] =
		(struct pollfd){ vacancy && listener.inode ? listener.fd : -1, POLLIN, 0 };
	poll(polled, MOST_CLIENTS + 1, HEARTBEAT_MS);

	uint64_t now_ns = gt_clock_ns(CLOCK_MONOTONIC);
	SET(GET(gt_own_slots)->heartbeat_ns, now_ns);
	for (int i = 0; i < MOST_CLIENTS; i++)
		if (clients[i].endpoint.inode)
			attend(&clients[i], polled[i].revents, now_ns);
	// A host that closes all its descriptors has closed ours too.
	if (listener.inode && !gt_endpoint_is_ours(&listener)) {
		listener = (struct gt_endpoint){ 0 };
		gt_endpoint_listen(&listener);
	} else if (vacancy && polled[MOST_CLIENTS].revents) {
		admit(vacancy, now_ns);
	}
}

/* The wait is the server's doing, so it does not count against the clients. */
static void rest(uint64_t ns)
{
	nanosleep(&(struct timespec){ (time_t)(ns / SECOND), (long)(ns % SECOND) }, NULL);
	for (int i = 0; i < MOST_CLIENTS; i++) {
		clients[i].came_ns += ns;
		clients[i].heard_ns += ns;
	}
}

static void *serve(void *unused)
{
	prctl(PR_SET_NAME, GT_SERVER_THREAD_NAME);
	for (uint64_t worked_ns = 0, paid_until_ns = 0;;) {
		take_turn();
		uint64_t now_ns = gt_clock_ns(CLOCK_MONOTONIC);
		uint64_t work_ns = gt_clock_ns(CLOCK_THREAD_CPUTIME_ID) - worked_ns;
		worked_ns += work_ns;
		paid_until_ns =
			(paid_until_ns > now_ns ? paid_until_ns : now_ns) + work_ns * TIME_PER_WORK;
		if (paid_until_ns - now_ns > LARGEST_DEBT_NS)
			rest(paid_until_ns - now_ns - LARGEST_DEBT_NS);
	}
	return unused;
}

void gt_server_start(void)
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
		gt_notes_no_socket(problem);
}

void gt_server_forget(void)
{
	gt_endpoint_close(&listener);
	// The server may have been halfway through changing an answer, so those are not unmapped.
	for (int i = 0; i < MOST_CLIENTS; i++) {
		gt_endpoint_close(&clients[i].endpoint);
		clients[i] = (struct client){ 0 };
	}
}
