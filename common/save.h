#ifndef GT_SAVE_H
#define GT_SAVE_H
#include "common/error.h"

/** With mode 0600, whole or not at all. */
bool gt_save(const char *path, const char *text, GError **error);
bool gt_can_save(const char *path, GError **error);

#endif
