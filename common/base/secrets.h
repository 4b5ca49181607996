/* Keeping tokens and passwords out of what is printed and saved. The caller frees each result. */
#ifndef GT_SECRETS_H
#define GT_SECRETS_H
#include "common/base/base.h"

/** Returns @p text with *** in place of each secret, or NULL for NULL. */
char *gt_secrets_mask(const char *text);

/** Masks NUL-terminated words, as in /proc/PID/cmdline, and joins them with spaces. */
char *gt_secrets_mask_words(const char *words, size_t length);

#endif
