#ifndef GT_WAITS_H
#define GT_WAITS_H
#include "inspector/decode/look.h"

/** Derive from each thread's system call what it waits for, and with what timeout. */
void gt_waits_decode(const struct gt_look *look);

/* gt_waits_decode() calls these, each for one blocked thread. */
void gt_waits_decode_futex(const struct gt_look *look, const struct gt_sample *sample,
			   struct gt_thread *thread);
void gt_waits_decode_poll(const struct gt_look *look, const uint64_t *argument,
			  struct gt_thread *thread);
void gt_waits_decode_select(const struct gt_look *look, const uint64_t *argument,
			    struct gt_thread *thread);
void gt_waits_decode_epoll(const struct gt_look *look, const uint64_t *argument,
			   struct gt_thread *thread);

struct gt_polled {
	int fd;
	bool is_writing;
};

void gt_waits_decode_descriptors(const struct gt_look *look, const struct gt_polled *polled,
				 size_t count, struct gt_thread *thread);

/** Name the file at @p path, which may be relative to the working directory, and its mount. */
void gt_waits_decode_file(const struct gt_look *look, const char *path, struct gt_thread *thread);

/** Name a locked file, and find the holders of the lock. @p inode is 0 if it is not known. */
void gt_waits_decode_file_lock(const struct gt_look *look, const char *path, uint64_t inode,
			       struct gt_thread *thread);

/** Add as a peer the child that the target knows as @p local_pid, or every child if that is 0. */
void gt_waits_decode_children(const struct gt_look *look, int local_pid, struct gt_thread *thread);

/** Likewise for one process that may be a grandchild, as those of a fork server are. */
void gt_waits_decode_descendant(const struct gt_look *look, int local_pid,
				struct gt_thread *thread);

#endif
