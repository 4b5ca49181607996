/* Where else to look for the files of targets. One setting for the whole program. */
#ifndef GT_FILES_H
#define GT_FILES_H
#include "common/base/base.h"

struct gt_file_search {
	/** Find @p path in a copy of the file system. The caller frees the result, if any. */
	char *(*locate)(const void *root, const char *path);
	const void *root;
	const char *debuginfod_find; /**< The path of that program; NULL to ask no server. */
};

/** Set before any target is read. What it points to must outlive all reading. */
extern struct gt_file_search gt_file_search;

#endif
