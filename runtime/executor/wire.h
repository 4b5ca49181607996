/* Frames between tasks, one to a packet of a Unix socket. */
#ifndef EX_WIRE_H
#define EX_WIRE_H
#include "runtime/executor/base.h"
#include "runtime/executor/tensor.h"

enum ex_frame_kind {
	EX_FRAME_HELLO = 1, /**< First on a connection. `name` is the task that made it. */
	EX_FRAME_RUN,	    /**< Start the partition whose label is `name`. */
	EX_FRAME_TENSOR,    /**< For the Recv whose channel is `name`. */
	EX_FRAME_END,	    /**< The sender's partition is over, perhaps with an `error`. */
};

/** Both ends are on one machine, so this is in its byte order. */
struct ex_frame {
	uint64_t step_id;
	enum ex_frame_kind kind;
	char name[EX_NAME_SIZE];
	struct ex_tensor tensor;
	struct ex_error error;
};

/** Each returns a socket, or -1. */
int ex_wire_listen(const char *path, struct ex_error *error);
int ex_wire_connect(const char *path, struct ex_error *error);

/** Thread-safe, as a packet is never split. */
bool ex_wire_send(int fd, const struct ex_frame *frame, struct ex_error *error);

/** Fails at the end of the connection, and on a frame that is not safe to use. */
bool ex_wire_receive(int fd, struct ex_frame *ret, struct ex_error *error);

#endif
