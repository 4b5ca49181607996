/* Where a Python thread is, read without stopping it and cheaply enough to do every second. */
#ifndef GT_SOURCE_POSITION_H
#define GT_SOURCE_POSITION_H
#include "inspector/model/snapshot.h"

/** Hashes of frames with their variables. They are 0 if the frames could not be read. */
struct gt_python_position {
	uint64_t user; /**< Of the user's innermost frame and those outside it. */
	/** With the frames of packages too. The standard library's are left out, since they poll.
	 */
	uint64_t whole;
};

/** Returns NULL if the process has no Python that can be read. */
struct gt_position_reader *gt_position_reader_new(int pid);
void gt_position_reader_free(struct gt_position_reader *reader);

/** The position of the thread whose PyThreadState is at @p state. */
struct gt_python_position gt_position_read(struct gt_position_reader *reader, uint64_t state);

/** Replace the Python frames of @p thread with those that it has now. */
void gt_position_read_frames(struct gt_position_reader *reader, struct gt_thread *thread);

/** Whether any of the @p outermost Python frames that were read into @p thread has changed. */
bool gt_position_has_moved(struct gt_position_reader *reader, const struct gt_thread *thread,
			   unsigned outermost);

#endif
