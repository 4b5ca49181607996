#include "runtime/endpoint.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "runtime/slots.h"

enum {
	BACKLOG = 64
};

static struct sockaddr_un address;
static pid_t creator;

struct gt_endpoint gt_endpoint_of(int fd)
{
	struct stat status;
	return (struct gt_endpoint){ fd, fd >= 0 && fstat(fd, &status) == 0 ? status.st_ino : 0 };
}

bool gt_endpoint_is_ours(const struct gt_endpoint *endpoint)
{
	struct stat status;
	return endpoint->inode && fstat(endpoint->fd, &status) == 0 && S_ISSOCK(status.st_mode) &&
	       status.st_ino == endpoint->inode;
}

void gt_endpoint_close(struct gt_endpoint *endpoint)
{
	if (gt_endpoint_is_ours(endpoint))
		close(endpoint->fd);
	*endpoint = (struct gt_endpoint){ 0 };
}

/* Anyone can create a directory in /tmp, so use ours only if no other user can write to it. */
static const char *prepare_directory(const char *path)
{
	struct stat status;
	if ((mkdir(path, S_IRWXU) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
		return "its directory cannot be created";
	if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
	    status.st_mode & (S_IWGRP | S_IWOTH))
		return "its directory is a link, is another user's, or lets others write";
	return NULL;
}

static const char *choose_address(void)
{
	static const char too_long[] = "its path would be longer than 107 bytes";
	const char *directory = secure_getenv("GRAPHTOP_DIR");
	address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	struct gt_outbuf path = { address.sun_path, sizeof address.sun_path - 1, 0 };
	if (directory && *directory) {
		if (*directory != '/')
			return "GRAPHTOP_DIR is not an absolute path";
		gt_outbuf_raw(&path, directory);
	} else {
		gt_outbuf_raw(&path, "/tmp/graphtop-");
		gt_outbuf_digits(&path, geteuid(), 10);
	}
	const char *problem =
		path.length > path.capacity ? too_long : prepare_directory(path.bytes);
	if (problem)
		return problem;
	// Containers that share the directory can have equal pids.
	gt_outbuf_raw(&path, "/");
	gt_outbuf_digits(&path, (uint64_t)getpid(), 10);
	gt_outbuf_raw(&path, "-");
	gt_outbuf_digits(&path, (uint32_t)gt_clock_ns(CLOCK_REALTIME) | UINT32_C(1) << 31, 16);
	gt_outbuf_raw(&path, ".sock");
	return path.length > path.capacity ? too_long : NULL;
}

__attribute__((destructor)) static void remove_socket(void)
{
	int saved_errno = errno;
	if (SWAP(creator, 0) == getpid())
		unlink(address.sun_path);
	errno = saved_errno;
}

const char *gt_endpoint_listen(struct gt_endpoint *ret)
{
	remove_socket();
	const char *problem = choose_address();
	if (problem)
		return problem;
	*ret = gt_endpoint_of(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
	// Linux gives the file the mode that the socket has before it is bound.
	if (ret->inode && fchmod(ret->fd, S_IRUSR | S_IWUSR) == 0 &&
	    bind(ret->fd, (struct sockaddr *)&address, sizeof address) == 0) {
		SWAP(creator, getpid());
		if (listen(ret->fd, BACKLOG) == 0)
			return NULL;
	}
	gt_endpoint_close(ret);
	return "it cannot be created in its directory";
}
