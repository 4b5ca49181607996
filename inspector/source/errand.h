/* Several programs running at once, whose output arrives line by line. */
#ifndef GT_ERRAND_H
#define GT_ERRAND_H
#include "common/base.h"
#include "common/error.h"

struct gt_errand_listener {
	/** @p line has no newline, and may be changed. One past the limit comes in pieces. */
	void (*hears)(void *subject, bool is_complaint, char *line);
	/** After the last line. @p status is as from waitpid(). */
	void (*ends)(void *subject, int status);
};

struct gt_errands *gt_errands_new(const struct gt_errand_listener *listener);

/** Ends those that still run, and tells the listener nothing more. */
void gt_errands_free(struct gt_errands *errands);
typedef struct gt_errands gt_errands;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_errands, gt_errands_free)

/** @p command is looked up on PATH. It gets no input and no terminal, and does not outlive us. */
bool gt_errands_start(struct gt_errands *errands, char **command, void *subject, GError **error);

unsigned gt_errands_running(const struct gt_errands *errands);

/** Pass on what has happened, waiting a moment for it. */
void gt_errands_attend(struct gt_errands *errands);

#endif
