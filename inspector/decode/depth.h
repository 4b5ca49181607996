#ifndef GT_DEPTH_H
#define GT_DEPTH_H

/** How much is read of a process. Each includes the one before. */
enum gt_depth {
	GT_DEPTH_THREADS, /**< Stacks and waits. */
	GT_DEPTH_RUNTIME, /**< The runtime's steps, resources and cluster. */
	GT_DEPTH_DETAILS, /**< Idle graphs, every node's attributes, and the registered kernels. */
};

#endif
