#ifndef GT_COMMAND_COLLECT_H
#define GT_COMMAND_COLLECT_H
#include "ui/cli/cli.h"

extern const struct gt_command gt_command_collect;

#endif
