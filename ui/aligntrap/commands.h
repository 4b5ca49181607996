#ifndef GT_ALIGNTRAP_COMMANDS_H
#define GT_ALIGNTRAP_COMMANDS_H
#include "alignment/survey.h"
#include "ui/cli/cli.h"

extern const struct gt_command gt_command_watch, gt_command_explain, gt_command_selftest;

void gt_view_survey(struct gt_page *page, const struct gt_survey *survey);
json_t *gt_view_survey_json(const struct gt_survey *survey);

#endif
