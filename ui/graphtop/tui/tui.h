#ifndef GT_TUI_H
#define GT_TUI_H
#include "inspector/source/capture.h"

#define GT_SHORTEST_INTERVAL_NS (GT_SECOND / 8)
enum {
	GT_LONGEST_INTERVAL_S = 3600
};

/**
 * Run the TUI. Returns false if there is no terminal to show it on. Otherwise @p error is set if no
 * target could be read.
 */
bool gt_tui_run(char *const *targets, const struct gt_capture_options *options, int64_t patience_ns,
		int64_t interval_ns, GError **error);

#endif
