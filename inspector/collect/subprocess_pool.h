/* Several programs running at once, whose output arrives line by line. */
#ifndef GT_COLLECT_SUBPROCESS_POOL_H
#define GT_COLLECT_SUBPROCESS_POOL_H
#include "common/base/base.h"
#include "common/base/error.h"

struct gt_subprocess_listener {
	/** @p line has no newline, and may be changed. One past the limit comes in pieces. */
	void (*hears)(void *subject, bool is_complaint, char *line);
	/** After the last line. @p status is as from waitpid(). */
	void (*ends)(void *subject, int status);
};

struct gt_subprocess_pool *gt_subprocess_pool_new(const struct gt_subprocess_listener *listener);

/** Ends those that still run, and tells the listener nothing more. */
void gt_subprocess_pool_free(struct gt_subprocess_pool *errands);
typedef struct gt_subprocess_pool gt_subprocess_pool;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_subprocess_pool, gt_subprocess_pool_free)

/** @p command is looked up on PATH. It gets no input and no terminal, and does not outlive us. */
bool gt_subprocess_pool_start(struct gt_subprocess_pool *errands, char **command, void *subject,
			      GError **error);

unsigned gt_subprocess_pool_running(const struct gt_subprocess_pool *errands);

/** Pass on what has happened, waiting a moment for it. */
void gt_subprocess_pool_attend(struct gt_subprocess_pool *errands);

#endif
