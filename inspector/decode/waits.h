#ifndef GT_WAITS_H
#define GT_WAITS_H
#include "inspector/decode/look.h"

/** From each thread's system call: what kind of wait it is in, for whom, and until when. */
void gt_waits_decode(const struct gt_look *look);

/* The parts of that, each given one blocked thread. */
void gt_futex_decode(const struct gt_look *look, const struct gt_sample *sample,
		     struct gt_thread *thread);
void gt_descriptor_wait_decode(const struct gt_look *look, int fd, bool writing,
			       struct gt_thread *thread);

#endif
