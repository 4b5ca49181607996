/* One snapshot from each of a job's hosts, saved in a directory. */
#ifndef GT_COLLECT_H
#define GT_COLLECT_H
#include "inspector/collect/launchers.h"
#include "inspector/model/snapshot.h"

/** How it went with one host. */
struct gt_harvest {
	char *host;
	bool is_settled;
	int64_t processes; /**< GT_ABSENT unless it has answered. */
	bool is_incomplete;
	GPtrArray *gaps;
};

struct gt_collection {
	struct gt_reach reach;
	char *const *remote; /**< The command that prints a snapshot. */
	const char *directory;
	/** Called many times a second. False makes gaps of the hosts that are yet to answer. */
	bool (*goes_on)(const GPtrArray *harvests, void *data);
	void *data;
};

/**
 * Leaves HOST.jsonl for every host, with a gap in it if the host gave no whole snapshot. The
 * directory is made, or else has to be empty. Returns a struct gt_harvest for each host.
 */
GPtrArray *gt_collect(const struct gt_collection *collection, GError **error);

#endif
