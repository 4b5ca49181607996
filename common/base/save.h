/* Writing a file whole or not at all. A symbolic link stays, and its target is written. */
#ifndef GT_SAVE_H
#define GT_SAVE_H
#include "common/base/error.h"

/** Save with mode 0600, for data that was read from a process. */
bool gt_save(const char *path, const char *text, GError **error);

/** Save with the usual mode, for reports that other users or CI will read. */
bool gt_save_shared(const char *path, const char *text, GError **error);

bool gt_can_save(const char *path, GError **error);

#endif
