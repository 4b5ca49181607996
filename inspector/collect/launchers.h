/* The programs that reach a job's hosts. All of them are started without a shell. */
#ifndef GT_LAUNCHERS_H
#define GT_LAUNCHERS_H
#include "common/base/base.h"
#include "common/base/error.h"

struct gt_reach {
	const struct gt_launcher *launcher;
	const char *selection;		   /**< A node set, a job or a label selector. */
	const char *namespace, *container; /**< For Kubernetes. May be NULL. */
	unsigned fanout;
	int64_t deadline_ns;
};

struct gt_destination {
	char *name; /**< Fit to be a file's name, and no option. */
	char *job;  /**< Slurm's number for the part of the job that runs there. */
};

struct gt_launcher {
	const char *program;
	const char *pattern, *kind; /**< What a selection has to match, and its name in words. */
	const char *remedy;	    /**< For a host that does not answer. */
	bool asks_all; /**< One command asks all, and starts each line with "HOST: ". */
	bool (*list)(const struct gt_reach *reach, GPtrArray *destinations, GError **error);
	void (*command)(const struct gt_reach *reach, const struct gt_destination *destination,
			char *const *remote, GStrvBuilder *words);
};

extern const struct gt_launcher gt_launcher_ssh, gt_launcher_slurm, gt_launcher_kube;

/** The hosts (struct gt_destination) that are selected: at least one, and each once. */
GPtrArray *gt_reach_list(const struct gt_reach *reach, GError **error);

#endif
