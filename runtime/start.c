#include "runtime/start.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "runtime/notes.h"
#include "runtime/server.h"
#include "runtime/slots.h"

enum {
	MEGABYTE = 1 << 20,
	DEFAULT_MEGABYTES = 64,
};

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static bool has_tried;

static uint32_t wanted_size(void)
{
	const char *text = secure_getenv("GRAPHTOP_SLOTS_MB");
	unsigned long megabytes = text && *text ? strtoul(text, NULL, 10) : DEFAULT_MEGABYTES;
	uint32_t size = megabytes < GT_SLOTS_LARGEST / MEGABYTE ? (uint32_t)megabytes * MEGABYTE
								: GT_SLOTS_LARGEST;
	// Growing a file past this limit would kill the host with SIGXFSZ.
	struct rlimit limit;
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
		size = (uint32_t)limit.rlim_cur / MEGABYTE * MEGABYTE;
	return size;
}

/* Send `graphtop run` the descriptor, so that it can read the slots after this process ends. */
static void tell_watchdog(int slots_fd)
{
	const char *path = secure_getenv(GT_WATCHDOG_VARIABLE);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	if (!path || strlen(path) >= sizeof address.sun_path)
		return;
	memcpy(address.sun_path, path, strlen(path));
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof slots_fd)];
	} control = { .header = { .cmsg_len = CMSG_LEN(sizeof slots_fd),
				  .cmsg_level = SOL_SOCKET,
				  .cmsg_type = SCM_RIGHTS } };
	memcpy(CMSG_DATA(&control.header), &slots_fd, sizeof slots_fd);
	struct msghdr message = { .msg_name = &address,
				  .msg_namelen = sizeof address,
				  .msg_iov = &(struct iovec){ "", 1 },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof control };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return;
	// Wait up to a second: the watchdog's queue is short, and many workers may start at once.
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ .tv_sec = 1 },
		   sizeof(struct timeval));
	sendmsg(fd, &message, MSG_NOSIGNAL);
	close(fd);
}

static struct gt_slots *map_slots(int fd, uint32_t size)
{
	// Seal the size, so that nobody who has the descriptor can shrink the file and cause SIGBUS
	// here.
	if (ftruncate(fd, size) != 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
		return NULL;
	struct gt_slots *slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (slots == MAP_FAILED)
		return NULL;
	memcpy(slots->magic, GT_SLOTS_MAGIC, sizeof slots->magic);
	slots->layout = GT_SLOTS_LAYOUT;
	slots->size = size;
	slots->top = sizeof *slots;
	slots->pid = (uint32_t)getpid();
	slots->heartbeat_ns = gt_clock_ns(CLOCK_MONOTONIC);
	return slots;
}

static void start_now(void)
{
	uint32_t size = wanted_size();
	int fd = size ? (int)syscall(SYS_memfd_create, GT_SLOTS_NAME,
				     MFD_CLOEXEC | MFD_ALLOW_SEALING)
		      : -1;
	if (fd < 0)
		return;
	struct gt_slots *slots = map_slots(fd, size);
	if (slots) {
		__atomic_store_n(&gt_slots_self, slots, __ATOMIC_RELEASE);
		gt_slot_note_identity();
		tell_watchdog(fd);
		gt_slots_server_start();
	}
	close(fd);
}

bool gt_slots_start(void)
{
	if (__atomic_load_n(&gt_slots_self, __ATOMIC_ACQUIRE))
		return true;
	if (!__atomic_load_n(&has_tried, __ATOMIC_ACQUIRE)) {
		int saved_errno = errno, cancel_state;
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		pthread_mutex_lock(&starting);
		if (!has_tried)
			start_now();
		__atomic_store_n(&has_tried, true, __ATOMIC_RELEASE);
		pthread_mutex_unlock(&starting);
		pthread_setcancelstate(cancel_state, NULL);
		errno = saved_errno;
	}
	return __atomic_load_n(&gt_slots_self, __ATOMIC_ACQUIRE) != NULL;
}

/* The child maps zeros over the parent's slots, so every handle that it inherited does nothing. */
static void reset_after_fork(void)
{
	int saved_errno = errno;
	if (gt_slots_self)
		(void)mmap(gt_slots_self, gt_slots_self->size, PROT_READ | PROT_WRITE,
			   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	gt_slots_self = NULL;
	has_tried = false;
	pthread_mutex_init(&starting, NULL);
	gt_slot_thread_self = NULL;
	gt_slots_server_after_fork();
	errno = saved_errno;
}

__attribute__((constructor)) static void register_fork_handler(void)
{
	pthread_atfork(NULL, NULL, reset_after_fork);
}
