/* Runs programs side by side, and passes their output and their exits to callbacks. */
#ifndef GT_BASE_SUBPROCESS_POOL_H
#define GT_BASE_SUBPROCESS_POOL_H
#include "common/base/base.h"
#include "common/base/error.h"

/** A program to start. It gets no input and no terminal, and leaves no core file. */
struct gt_subprocess {
	char **command;
	char **environment;    /**< NULL for our own. */
	const char *directory; /**< NULL for our own. */
	bool searches_path;    /**< Otherwise the command's first word is a path. */
	int orphan_signal;     /**< The signal that the program gets if we die first. */
	void (*prepare)(void); /**< Called in the child before exec; may be NULL. */
};

/** Set either on_line or on_bytes. @p data is what the program was started with. */
struct gt_subprocess_listener {
	/** Gets each line that is not empty, without its newline. A huge line comes in pieces. */
	void (*on_line)(void *data, bool is_stderr, char *line);
	/** Gets standard output and error as one stream, in the order of writing. */
	void (*on_bytes)(void *data, const char *bytes, size_t length);
	/** Called after the last output. @p status is as from waitpid(). */
	void (*on_exit)(void *data, int status);
};

struct gt_subprocess_pool *gt_subprocess_pool_new(const struct gt_subprocess_listener *listener);

/** Ends the remaining programs with SIGTERM and then SIGKILL, without calling the listener. */
void gt_subprocess_pool_free(struct gt_subprocess_pool *pool);
typedef struct gt_subprocess_pool gt_subprocess_pool;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_subprocess_pool, gt_subprocess_pool_free)

bool gt_subprocess_pool_start(struct gt_subprocess_pool *pool, struct gt_subprocess program,
			      void *data, GError **error);

/** Returns how many of the programs have not exited yet. */
unsigned gt_subprocess_pool_running(const struct gt_subprocess_pool *pool);

/** Wait up to 20 ms for output or exits, and pass them to the listener. */
void gt_subprocess_pool_poll(struct gt_subprocess_pool *pool);

/** Kill the remaining programs now, and pass their last output and their exits to the listener. */
void gt_subprocess_pool_kill(struct gt_subprocess_pool *pool);

#endif
