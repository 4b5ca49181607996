/* The inside of a task, which task.c, session.c, link.c and lookup.c share. */
#ifndef EX_TASK_H
#define EX_TASK_H
#include "runtime/executor/executor.h"
#include "runtime/executor/wire.h"

/** A connection to another task. One that breaks is not made again. */
struct ex_link {
	struct ex_task *task;
	const struct ex_member *peer;
	bool is_inbound; /**< The peer made it, and may ask for partitions on it. */
	bool is_open;	 /**< It has a socket and a reader, until the task is freed. */
	int fd;
	pthread_t reader;
	struct ex_error broken; /**< Why the reader has ended. */
};

struct ex_task {
	struct ex_task_def def;
	struct ex_device device;
	struct ex_graph *graphs;
	int listener;
	pthread_t acceptor;

	/** A link's reader calls this for each frame. Returning false ends the connection. */
	bool (*on_frame)(struct ex_link *link, const struct ex_frame *frame,
			 struct ex_error *error);
	/** A link's reader calls this, with the lock held, when its connection has ended. */
	void (*on_link_lost)(struct ex_task *task, const struct ex_link *link,
			     const struct ex_error *error);

	/** Guards the fields below. Take it before any lock of a step or kernel. */
	pthread_mutex_t lock;
	pthread_cond_t changed; /**< A partition, here or on a peer, has ended. */
	struct ex_link inbound[EX_MAX_MEMBERS], outbound[EX_MAX_MEMBERS];
	struct ex_partition *partitions;
	uint64_t call_count;
	struct ex_error stopped;
};

/** The member's index, or the number of members if there is none of that name. */
uint32_t ex_task_find_member(const struct ex_task *task, const char *name);

/** A NULL @p peer matches any. */
struct ex_graph *ex_task_find_graph(const struct ex_task *task, const char *label,
				    const char *peer);

/** The link on which to call the member @p peer, connected on first use. */
struct ex_link *ex_link_to(struct ex_task *task, const char *peer, struct ex_error *error);

/** End the threads that accept and read, and wait for them. The task has been stopped. */
void ex_links_shut_down(struct ex_task *task);

/** Close the links' sockets. Call this only when no step can send any more. */
void ex_links_close(struct ex_task *task);

/** Act on a frame, on the link's reader. False if the peer has broken the protocol. */
bool ex_session_receive(struct ex_link *link, const struct ex_frame *frame, struct ex_error *error);

/** With the lock held: fail the partitions that use @p link, or all if that is NULL. */
void ex_session_abandon(struct ex_task *task, const struct ex_link *link,
			const struct ex_error *error);

#endif
