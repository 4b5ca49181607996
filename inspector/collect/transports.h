/* The programs that reach a job's hosts. All of them are started without a shell. */
#ifndef GT_COLLECT_TRANSPORTS_H
#define GT_COLLECT_TRANSPORTS_H
#include "common/base/subprocess_pool.h"

struct gt_transport_options {
	const struct gt_transport *transport;
	const char *selection;		   /**< A node set, a job or a label selector. */
	const char *namespace, *container; /**< For Kubernetes. May be NULL. */
	unsigned fanout;
	int64_t deadline_ns;
};

struct gt_destination {
	char *name;		    /**< Safe as a file name and as an argument. */
	char *job;		    /**< Slurm's number for the part of the job that runs there. */
	const char *const *sharing; /**< What lets a Slurm step run beside that job. Static. */
};

struct gt_transport {
	const char *program;
	const char *pattern, *kind; /**< The regex for a selection, and its description. */
	const char *remedy;	    /**< The advice for a host that does not answer. */
	bool asks_all_hosts; /**< One command serves all, and prefixes lines with "HOST: ". */
	bool (*list)(const struct gt_transport_options *options, GPtrArray *destinations,
		     GError **error);
	void (*command)(const struct gt_transport_options *options,
			const struct gt_destination *destination, char *const *remote,
			GStrvBuilder *words);
};

extern const struct gt_transport gt_transport_ssh, gt_transport_slurm, gt_transport_kube;

/** Returns the selected hosts (struct gt_destination): at least one, and each once. */
GPtrArray *gt_transport_list_hosts(const struct gt_transport_options *options, GError **error);

/** Start a transport's @p command, which is looked up on PATH, in @p pool. */
bool gt_transport_start(struct gt_subprocess_pool *pool, char **command, void *data,
			GError **error);

#endif
