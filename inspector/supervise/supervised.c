#include "inspector/supervise/supervised.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/freestanding/slots/layout.h"
#include "common/process/procfs.h"
#include "inspector/source/activity.h"
#include "inspector/source/slots.h"

enum {
	MOST_EXITED = 256 /**< Each keeps a descriptor open. */
};

struct member {
	int fd, pid;
	int64_t start_ticks;
};

static void member_clear(void *member)
{
	close(((struct member *)member)->fd);
}

static bool bind_address(struct gt_supervised *supervised)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	g_strlcpy(address.sun_path, supervised->address, sizeof address.sun_path);
	supervised->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	return supervised->fd >= 0 &&
	       setsockopt(supervised->fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) == 0 &&
	       bind(supervised->fd, (struct sockaddr *)&address, sizeof address) == 0;
}

struct gt_supervised *gt_supervised_new(GError **error)
{
	g_autoptr(gt_supervised) supervised = g_new0(struct gt_supervised, 1);
	supervised->fd = -1;
	supervised->members = g_array_new(FALSE, FALSE, sizeof(struct member));
	g_array_set_clear_func(supervised->members, member_clear);
	// TMPDIR is not used, because batch systems make it too long for a socket's address.
	const char *parent = g_getenv("GRAPHTOP_DIR");
	parent = parent && g_file_test(parent, G_FILE_TEST_IS_DIR) ? parent : "/tmp";
	g_autofree char *directory = g_strconcat(parent, "/graphtop-run-XXXXXX", NULL);
	if (g_mkdtemp(directory)) {
		supervised->directory = g_canonicalize_filename(directory, NULL);
		supervised->address = g_strconcat(supervised->directory, "/s", NULL);
		errno = ENAMETOOLONG;
		if (strlen(supervised->address) < sizeof((struct sockaddr_un *)NULL)->sun_path &&
		    bind_address(supervised))
			return g_steal_pointer(&supervised);
	}
	gt_fail(error, GT_ERROR_IO, "cannot create a socket in %s: %s; set GRAPHTOP_DIR", parent,
		g_strerror(errno));
	return NULL;
}

void gt_supervised_free(struct gt_supervised *supervised)
{
	if (!supervised)
		return;
	gt_close_guard(&supervised->fd);
	if (supervised->directory) {
		unlink(supervised->address);
		rmdir(supervised->directory);
	}
	g_array_unref(supervised->members);
	g_free(supervised->directory);
	g_free(supervised->address);
	g_free(supervised);
}

static bool receive_member(struct gt_supervised *supervised)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
	} control;
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof control };
	if (recvmsg(supervised->fd, &message, MSG_CMSG_CLOEXEC) < 0)
		return false;
	struct member member = { .fd = -1 };
	struct gt_proc_stat stat;
	for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part;
	     part = CMSG_NXTHDR(&message, part))
		// The pid is the first member of the credentials.
		memcpy(part->cmsg_type == SCM_RIGHTS ? &member.fd : &member.pid, CMSG_DATA(part),
		       sizeof(int));
	member.start_ticks = gt_proc_stat(member.pid, 0, &stat) ? stat.start_ticks : GT_ABSENT;
	if (member.fd >= 0) {
		g_array_append_val(supervised->members, member);
		supervised->ever_joined++;
	}
	return true;
}

static bool is_alive(const struct member *member)
{
	return gt_activity_from_kernel(member->pid, member->start_ticks).is_alive;
}

uint64_t gt_supervised_update(struct gt_supervised *supervised)
{
	while (receive_member(supervised))
		;
	uint64_t progress = 0;
	unsigned exited = 0;
	for (unsigned i = supervised->members->len; i-- > 0;) {
		const struct member *member = &g_array_index(supervised->members, struct member, i);
		bool has_exited = !is_alive(member);
		struct gt_slots head = { 0 };
		gt_fd_read_at(GINT_TO_POINTER(member->fd), 0, &head,
			      offsetof(struct gt_slots, free_lists));
		// Short-lived workers keep coming, so keep an exited one only for its errors or
		// gaps.
		if (has_exited &&
		    ((!head.failure_count && !head.has_gaps) || ++exited > MOST_EXITED)) {
			supervised->past_progress += head.progress;
			g_array_remove_index(supervised->members, i);
		} else {
			progress += head.progress;
		}
	}
	return progress + supervised->past_progress;
}

GArray *gt_supervised_living(const struct gt_supervised *supervised)
{
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(int64_t));
	for (unsigned i = 0; i < supervised->members->len; i++)
		if (is_alive(&g_array_index(supervised->members, struct member, i)))
			gt_number_add(pids,
				      g_array_index(supervised->members, struct member, i).pid);
	return pids;
}

void gt_supervised_add_exited(const struct gt_supervised *supervised, struct gt_snapshot *snapshot,
			      bool aborted)
{
	for (unsigned i = 0; i < supervised->members->len; i++) {
		const struct member *member = &g_array_index(supervised->members, struct member, i);
		struct gt_peek peek = { gt_fd_read_at, GINT_TO_POINTER(member->fd) };
		g_autoptr(GError) error = NULL;
		if (gt_snapshot_process(snapshot, NULL, member->pid))
			continue;
		g_autoptr(gt_snapshot) exited = gt_snapshot_from_slots(
			&peek, 0, gt_now_ns(), GT_DEPTH_RUNTIME, "exit", &error);
		struct gt_process *process =
			exited ? exited->processes->pdata[0] : gt_snapshot_add_process(snapshot);
		process->pid = member->pid;
		process->state = GT_PROCESS_EXITED;
		process->aborted = aborted;
		g_ptr_array_set_size(process->threads, 0);
		g_ptr_array_set_size(process->steps, 0);
		if (exited) {
			gt_snapshot_move(snapshot, exited);
		} else {
			process->host = g_strdup(g_get_host_name());
			gt_process_add_decisive_gap(process,
						    "the errors of a process that has exited",
						    error->message, "read the job's own output");
		}
	}
}
