#ifndef GT_WAITS_H
#define GT_WAITS_H
#include "inspector/decode/look.h"

/** From each thread's system call: what kind of wait it is in, for whom, and until when. */
void gt_waits_decode(const struct gt_look *look);

/* The parts of that, each given one blocked thread. */
void gt_futex_decode(const struct gt_look *look, const struct gt_sample *sample,
		     struct gt_thread *thread);
void gt_poll_decode(const struct gt_look *look, const uint64_t *argument, struct gt_thread *thread);
void gt_select_decode(const struct gt_look *look, const uint64_t *argument,
		      struct gt_thread *thread);
void gt_epoll_decode(const struct gt_look *look, const uint64_t *argument,
		     struct gt_thread *thread);

struct gt_polled {
	int fd;
	bool is_writing;
};

void gt_descriptors_decode(const struct gt_look *look, const struct gt_polled *polled, size_t count,
			   struct gt_thread *thread);

/** Name the file at @p path, which may be relative to the working directory, and its mount. */
void gt_file_decode(const struct gt_look *look, const char *path, struct gt_thread *thread);

/** The same, with the holders of its lock. @p inode is 0 if it is not known. */
void gt_file_lock_decode(const struct gt_look *look, const char *path, uint64_t inode,
			 struct gt_thread *thread);

/** Make peers of the child that the target knows as @p local_pid or, if that is 0, of all. */
void gt_children_decode(const struct gt_look *look, int local_pid, struct gt_thread *thread);

#endif
