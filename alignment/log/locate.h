/* Finding a logged fault's instruction in a file. */
#ifndef GT_LOG_LOCATE_H
#define GT_LOG_LOCATE_H
#include "alignment/log/event.h"
#include "alignment/log/explain.h"
#include "common/process/target.h"

struct gt_locator {
	const struct gt_log_files *files;
	struct gt_target *maps; /**< NULL if no copy of the maps was given. */
	GPtrArray *gaps;
};

/** Add the site's own place, as far as it is known, and the instruction if the log lacks that. */
void gt_locator_find_site(const struct gt_locator *locator, const struct gt_log_event *event,
			  struct gt_site *site);

#endif
