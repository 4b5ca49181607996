/*
 * The thread that answers on the socket. It calls nothing that takes a lock, such as malloc or
 * stdio, because the hung thread may hold it.
 */
#ifndef GT_RT_SERVER_H
#define GT_RT_SERVER_H

/** A failure is recorded as a gap, for whoever reads the slots another way. */
void gt_server_start(void);

/** In a child of fork(): let go of the parent's sockets. */
void gt_server_forget(void);

#endif
