#include "runtime/executor/wire.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static bool attach(int fd, const char *path, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	if (strlen(path) >= sizeof address.sun_path) {
		errno = ENAMETOOLONG;
		return false;
	}
	memcpy(address.sun_path, path, strlen(path) + 1);
	const struct sockaddr *generic = (const struct sockaddr *)&address;
	if (listens)
		return bind(fd, generic, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0;
	return TEMP_FAILURE_RETRY(connect(fd, generic, sizeof address)) == 0;
}

static int open_socket(const char *path, bool listens, struct ex_error *error)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd >= 0 && attach(fd, path, listens))
		return fd;
	(void)ex_fail(error, "cannot %s %s: %s", listens ? "listen on" : "connect to", path,
		      strerror(errno));
	if (fd >= 0)
		close(fd);
	return -1;
}

int ex_wire_listen(const char *path, struct ex_error *error)
{
	return open_socket(path, true, error);
}

int ex_wire_connect(const char *path, struct ex_error *error)
{
	return open_socket(path, false, error);
}

bool ex_wire_send(int fd, const struct ex_frame *frame, struct ex_error *error)
{
	return TEMP_FAILURE_RETRY(send(fd, frame, sizeof *frame, MSG_NOSIGNAL)) >= 0 ||
	       ex_fail(error, "cannot send: %s", strerror(errno));
}

static bool is_well_formed(const struct ex_frame *frame)
{
	return frame->kind >= EX_FRAME_HELLO && frame->kind <= EX_FRAME_END &&
	       (uint32_t)frame->tensor.type <= EX_INT32 && frame->tensor.count <= EX_MAX_ELEMENTS &&
	       (uint32_t)frame->error.kind <= GT_RT_ERROR_NO_KERNEL &&
	       memchr(frame->name, '\0', sizeof frame->name) &&
	       memchr(frame->error.node, '\0', sizeof frame->error.node) &&
	       memchr(frame->error.message, '\0', sizeof frame->error.message);
}

bool ex_wire_receive(int fd, struct ex_frame *ret, struct ex_error *error)
{
	// The spare byte shows a packet that is too long.
	unsigned char packet[sizeof *ret + 1];
	ssize_t size = TEMP_FAILURE_RETRY(recv(fd, packet, sizeof packet, 0));
	if (size < 0)
		return ex_fail(error, "cannot receive: %s", strerror(errno));
	if (size == 0)
		return ex_fail(error, "the connection was closed");
	if ((size_t)size != sizeof *ret)
		return ex_fail(error, "a frame has the wrong size");
	memcpy(ret, packet, sizeof *ret);
	return is_well_formed(ret) || ex_fail(error, "a frame is malformed");
}
