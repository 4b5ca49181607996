/* What is said once about the process: who it is, its cluster, and what it cannot report. */
#ifndef GT_RT_NOTES_H
#define GT_RT_NOTES_H

/** Fill fresh slots with what is known without being told. */
void gt_notes_start(void);

/** The slots are whole without the socket, so this is no gap in them. */
void gt_notes_no_socket(const char *why);

#endif
