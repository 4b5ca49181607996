/* Whether the files of an image find their loader, libraries and symbols there. */
#ifndef GT_BOARD_LINKING_H
#define GT_BOARD_LINKING_H
#include "symbolcheck/board/report.h"
#include "symbolcheck/loader/process.h"

struct gt_linking;

/** @p is_whole says that every file will be checked, so a file's dependencies can be skipped. */
struct gt_linking *gt_linking_new(struct gt_board_report *report, struct gt_system *system,
				  char **environment, bool is_whole);
void gt_linking_free(struct gt_linking *linking);
typedef struct gt_linking gt_linking;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_linking, gt_linking_free)

void gt_linking_check(struct gt_linking *linking, const struct gt_loaded_dso *file);

/** Check a complete load, in which no other program can supply what is missing. */
void gt_linking_check_load(struct gt_linking *linking, struct gt_load *load);

/** Report the findings that no other file cancelled. @p paths are the image's ELF files. */
void gt_linking_finish(struct gt_linking *linking, const GPtrArray *paths);

#endif
