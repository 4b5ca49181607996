/* Where results and messages go. A path of "-" is standard output. */
#ifndef GT_CLI_OUTPUT_H
#define GT_CLI_OUTPUT_H
#include "common/base/save.h"
#include "ui/report/report.h"

/** The name with which messages start. gt_cli_main() sets it. */
void gt_output_set_program_name(const char *name);
const char *gt_output_program_name(void);

/** Print one line to standard error, after the program's name. */
void gt_print_message(const char *format, ...) G_GNUC_PRINTF(1, 2);

/** Print the error's message, and return GT_EXIT_CANNOT_INSPECT. */
enum gt_exit gt_print_error(const GError *error);

/** These print to standard output and return @p status, unless that fails. */
enum gt_exit gt_print_text(const char *text, enum gt_exit status);
enum gt_exit gt_print_json(json_t *owned, enum gt_exit status);

/** Whether @p path, which may be NULL, names a file. */
bool gt_output_is_file(const char *path);

/** Check that @p path can be written. Call it before the work, which may take long. */
bool gt_output_check(const char *path, GError **error);

/* These write the report on a command that we ran. Without a path it goes to standard error. */

/** Start a page, which is in colour if the report goes to a terminal. */
void gt_output_report_init(struct gt_page *page, const char *path);

/** If saving fails, print the reason and the report to standard error, and return false. */
bool gt_output_report_write(const struct gt_page *page, const char *path);

#endif
