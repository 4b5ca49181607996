#include "inspector/supervise/supervised.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/freestanding/slots/layout.h"
#include "common/process/procfs.h"
#include "inspector/source/slots.h"

enum {
	MOST_REMAINS = 256 /**< Each keeps a descriptor open. */
};

struct ward {
	int fd, pid;
	int64_t start_ticks;
};

static void ward_clear(void *ward)
{
	close(((struct ward *)ward)->fd);
}

static bool bind_address(struct gt_supervised *wards)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	g_strlcpy(address.sun_path, wards->address, sizeof address.sun_path);
	wards->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	return wards->fd >= 0 &&
	       setsockopt(wards->fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) == 0 &&
	       bind(wards->fd, (struct sockaddr *)&address, sizeof address) == 0;
}

struct gt_supervised *gt_supervised_new(GError **error)
{
	g_autoptr(gt_supervised) wards = g_new0(struct gt_supervised, 1);
	wards->fd = -1;
	wards->members = g_array_new(FALSE, FALSE, sizeof(struct ward));
	g_array_set_clear_func(wards->members, ward_clear);
	// Not TMPDIR, which batch systems make too long for a socket's address.
	const char *parent = g_getenv("GRAPHTOP_DIR");
	parent = parent && g_file_test(parent, G_FILE_TEST_IS_DIR) ? parent : "/tmp";
	g_autofree char *directory = g_strconcat(parent, "/graphtop-run-XXXXXX", NULL);
	if (g_mkdtemp(directory)) {
		wards->directory = g_canonicalize_filename(directory, NULL);
		wards->address = g_strconcat(wards->directory, "/s", NULL);
		errno = ENAMETOOLONG;
		if (strlen(wards->address) < sizeof((struct sockaddr_un *)NULL)->sun_path &&
		    bind_address(wards))
			return g_steal_pointer(&wards);
	}
	gt_fail(error, GT_ERROR_IO, "cannot create a socket in %s: %s; set GRAPHTOP_DIR", parent,
		g_strerror(errno));
	return NULL;
}

void gt_supervised_free(struct gt_supervised *wards)
{
	if (!wards)
		return;
	gt_close_guard(&wards->fd);
	if (wards->directory) {
		unlink(wards->address);
		rmdir(wards->directory);
	}
	g_array_unref(wards->members);
	g_free(wards->directory);
	g_free(wards->address);
	g_free(wards);
}

static bool admit(struct gt_supervised *wards)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
	} control;
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof control };
	if (recvmsg(wards->fd, &message, MSG_CMSG_CLOEXEC) < 0)
		return false;
	struct ward ward = { .fd = -1 };
	struct gt_proc_stat stat;
	for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part;
	     part = CMSG_NXTHDR(&message, part))
		// The pid is the first member of the credentials.
		memcpy(part->cmsg_type == SCM_RIGHTS ? &ward.fd : &ward.pid, CMSG_DATA(part),
		       sizeof(int));
	ward.start_ticks = gt_proc_stat(ward.pid, 0, &stat) ? stat.start_ticks : GT_ABSENT;
	if (ward.fd >= 0) {
		g_array_append_val(wards->members, ward);
		wards->admitted++;
	}
	return true;
}

static bool is_alive(const struct ward *ward)
{
	struct gt_proc_stat stat;
	return gt_proc_stat(ward->pid, 0, &stat) && stat.start_ticks == ward->start_ticks &&
	       stat.state != 'Z';
}

uint64_t gt_supervised_update(struct gt_supervised *wards)
{
	while (admit(wards))
		;
	uint64_t progress = 0;
	unsigned remains = 0;
	for (unsigned i = wards->members->len; i-- > 0;) {
		const struct ward *ward = &g_array_index(wards->members, struct ward, i);
		bool has_exited = !is_alive(ward);
		struct gt_slots head = { 0 };
		gt_peek_file(GINT_TO_POINTER(ward->fd), 0, &head,
			     offsetof(struct gt_slots, free_lists));
		// Short-lived workers come and go without end; only errors are worth keeping.
		if (has_exited &&
		    ((!head.failure_turns && !head.has_gaps) || ++remains > MOST_REMAINS)) {
			wards->past_progress += head.progress;
			g_array_remove_index(wards->members, i);
		} else {
			progress += head.progress;
		}
	}
	return progress + wards->past_progress;
}

GArray *gt_supervised_living(const struct gt_supervised *wards)
{
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(int64_t));
	for (unsigned i = 0; i < wards->members->len; i++)
		if (is_alive(&g_array_index(wards->members, struct ward, i)))
			gt_number_add(pids, g_array_index(wards->members, struct ward, i).pid);
	return pids;
}

void gt_supervised_add_remains(const struct gt_supervised *wards, struct gt_snapshot *snapshot,
			       bool aborted)
{
	for (unsigned i = 0; i < wards->members->len; i++) {
		const struct ward *ward = &g_array_index(wards->members, struct ward, i);
		struct gt_peek peek = { gt_peek_file, GINT_TO_POINTER(ward->fd) };
		g_autoptr(GError) error = NULL;
		if (gt_snapshot_process(snapshot, NULL, ward->pid))
			continue;
		g_autoptr(gt_snapshot) remains =
			gt_slots_load(&peek, 0, gt_now_ns(), GT_DEPTH_RUNTIME, "exit", &error);
		struct gt_process *process =
			remains ? remains->processes->pdata[0] : gt_snapshot_add_process(snapshot);
		process->pid = ward->pid;
		process->state = GT_PROCESS_EXITED;
		process->aborted = aborted;
		g_ptr_array_set_size(process->threads, 0);
		g_ptr_array_set_size(process->steps, 0);
		if (remains) {
			gt_snapshot_move(snapshot, remains);
		} else {
			process->host = g_strdup(g_get_host_name());
			gt_process_add_decisive_gap(process,
						    "the errors of a process that has exited",
						    error->message, "read the job's own output");
		}
	}
}
