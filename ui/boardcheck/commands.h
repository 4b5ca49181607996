#ifndef GT_BOARDCHECK_COMMANDS_H
#define GT_BOARDCHECK_COMMANDS_H
#include "ui/cli/cli.h"

extern const struct gt_command gt_command_check_image, gt_command_profile;

#endif
