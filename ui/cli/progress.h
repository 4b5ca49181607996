/* One line on standard error that tells how far the work is, if that is a terminal. */
#ifndef GT_PROGRESS_H
#define GT_PROGRESS_H

/** An empty @p text clears the line. */
void gt_progress_say(const char *text);
void gt_progress_count(unsigned done, unsigned total);

#endif
