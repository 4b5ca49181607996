#ifndef GT_OPCHECK_COMMANDS_H
#define GT_OPCHECK_COMMANDS_H
#include "ui/cli/cli.h"

extern const struct gt_command gt_command_check, gt_command_explain_load_error, gt_command_imports;

#endif
