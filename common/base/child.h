/* Running another program to its end, or to a time limit. */
#ifndef GT_CHILD_H
#define GT_CHILD_H
#include "common/base/base.h"
#include "common/base/error.h"

struct gt_child {
	char **command;	       /**< Its first word is a path. */
	char **environment;    /**< NULL for our own. */
	const char *directory; /**< NULL for our own. */
	int64_t limit_ns;
	void (*prepare)(void); /**< Called in the child before it starts; may be NULL. */

	int status; /**< As from waitpid(). */
	bool timed_out;
	char *output; /**< The end of its standard output and error, merged. */
};

void gt_child_clear(struct gt_child *child);
typedef struct gt_child gt_child;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_child, gt_child_clear)

/**
 * Run the command and fill in the results. It gets no input, leaves no core file and does not
 * outlive us. Returns false if it cannot start.
 */
bool gt_child_run(struct gt_child *child, GError **error);

/** Returns words such as "exited with status 2" or "died of SIGSEGV". The caller frees them. */
char *gt_child_describe_status(int status);

/** Returns the last @p count lines of @p output that are not blank, joined by " | ". */
char *gt_child_last_lines(const char *output, unsigned count);

#endif
