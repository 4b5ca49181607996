/* The one reader of the text of /proc/PID/maps. */
#ifndef GT_PROCESS_MAPS_H
#define GT_PROCESS_MAPS_H
#include "common/base/base.h"

struct gt_maps_line {
	uint64_t start, end, offset, inode;
	bool readable, writable, executable, is_private;
	const char *name; /**< A path, "[stack]" and the like, or "". Points into the text. */
};

/**
 * Read the next well-formed line of the text at @p rest, which may be NULL, and move @p rest past
 * it. The text is cut into lines in place. Returns false at its end.
 */
bool gt_maps_next(char **rest, struct gt_maps_line *ret);

/** The start of the first mapping of process @p pid whose name @p is_wanted accepts, or 0. */
uint64_t gt_maps_find(int pid, bool (*is_wanted)(const char *name));

#endif
