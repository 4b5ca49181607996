/*
 * The thread that answers on the socket. It calls nothing that takes a lock, such as malloc or
 * stdio, because the hung thread may hold it.
 */
#ifndef GT_RT_SERVER_H
#define GT_RT_SERVER_H

/** Open the socket and start the thread. A failure is noted in the slots, for direct readers. */
void gt_slots_server_start(void);

/** Call this in a child of fork(), to close the sockets that it inherited. */
void gt_slots_server_after_fork(void);

#endif
