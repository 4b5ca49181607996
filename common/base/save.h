/* Writing a file whole or not at all. */
#ifndef GT_SAVE_H
#define GT_SAVE_H
#include "common/base/error.h"

/** With mode 0600, for what was read from a process. */
bool gt_save(const char *path, const char *text, GError **error);

/** With the usual mode, for what others will fetch. */
bool gt_save_shared(const char *path, const char *text, GError **error);

bool gt_can_save(const char *path, GError **error);

#endif
