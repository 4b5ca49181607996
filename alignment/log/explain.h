/* Reading alignment faults out of a log, on any host. */
#ifndef GT_LOG_EXPLAIN_H
#define GT_LOG_EXPLAIN_H
#include "alignment/survey.h"
#include "common/rootfs/rootfs.h"

/** The files that help to name functions. Each may be NULL. */
struct gt_log_files {
	const char *maps;	/**< A copy of /proc/PID/maps from the same run. */
	char *const *binaries;	/**< Paths of programs and libraries. */
	struct gt_rootfs *root; /**< Has the files that the maps or the log name. */
};

/** Read the log at @p path, which may be "-" for standard input. */
struct gt_survey *gt_survey_log(const char *path, const struct gt_log_files *files, GError **error);

#endif
