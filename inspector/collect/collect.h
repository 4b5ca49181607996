/* One snapshot from each of a job's hosts, saved in a directory. */
#ifndef GT_COLLECT_H
#define GT_COLLECT_H
#include "inspector/collect/transports.h"
#include "inspector/model/snapshot.h"

/** The outcome for one host. */
struct gt_collect_result {
	char *host;
	bool is_done;
	int64_t processes; /**< GT_ABSENT unless it has answered. */
	bool is_incomplete;
	GPtrArray *gaps;
};

struct gt_collection {
	struct gt_transport_options options;
	char *const *remote; /**< The command that prints a snapshot. */
	const char *directory;
	/** Called many times a second. Returning false gives up on the hosts that have not
	 * answered. */
	bool (*on_progress)(const GPtrArray *results, void *data);
	void *data;
};

/**
 * Save HOST.jsonl for every host, with a gap in it if the host gave no whole snapshot. The
 * directory must be new or empty. Returns a struct gt_collect_result for each host.
 */
GPtrArray *gt_collect(const struct gt_collection *collection, GError **error);

#endif
