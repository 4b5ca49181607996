/* Keeping tokens and passwords out of what is printed and saved. The caller frees each result. */
#ifndef GT_SECRETS_H
#define GT_SECRETS_H
#include "common/base/base.h"

/** A command line or a message, with *** in place of each secret. NULL for NULL. */
char *gt_secrets_mask(const char *text);

/** The same of words that each end in a NUL. They are joined with spaces. */
char *gt_secrets_mask_words(const char *words, size_t length);

#endif
