#ifndef GT_IDENTIFY_H
#define GT_IDENTIFY_H
#include "common/base/error.h"

/** Set @p error to say what a file that could not be opened as ELF is, or why it is unreadable. */
void gt_identify_other_file(const char *path, const char *name, GError **error);

bool gt_identify_is_linker_script(const char *path);

#endif
