/* The variables through which a launcher tells a process its rank. None of them is stored. */
#ifndef GT_DECODE_ENVIRONMENT_H
#define GT_DECODE_ENVIRONMENT_H
#include "common/process/target.h"

/** The environment that a live target was started with; empty for a core. The caller frees it. */
char **gt_environment_read(const struct gt_target *target);

/** The value of the variable @p name, or GT_ABSENT unless that is a number up to @p largest. */
int64_t gt_environment_number(char **environment, const char *name, int64_t largest);

#endif
