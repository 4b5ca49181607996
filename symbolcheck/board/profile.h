/* What a board can run. A root file system does not say. docs/boardcheck.md has the file format. */
#ifndef GT_BOARD_PROFILE_H
#define GT_BOARD_PROFILE_H
#include "common/base/json.h"
#include "common/elf/machine.h"

/** Its strings belong to its document. */
struct gt_board {
	json_t *document;
	const char *name, *description;
	json_t *processors; /**< Each instruction set, by qemu-user's name, to a QEMU model. */
	int architecture;   /**< ARM's version; 0 for another processor. */
	const char *features;
	int page_size;
	uint64_t lacking_a64; /**< A bit for each row of gt_a64_features that it cannot run. */
};

/** Read the profile of the built-in board called @p name, or else the file of that name. */
struct gt_board *gt_board_open(const char *name, GError **error);

/** Make a profile of the machine that this runs on. */
struct gt_board *gt_board_detect(GError **error);

/** Takes ownership of @p document. @p source is for errors. */
struct gt_board *gt_board_new(json_t *document, const char *source, GError **error);
void gt_board_free(struct gt_board *board);
typedef struct gt_board gt_board;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_board, gt_board_free)

/** The names of the built-in boards, as a list in words. The caller frees it. */
char *gt_board_names(void);

/** The QEMU model that runs @p machine as the board does; NULL if the board cannot. */
const char *gt_board_cpu(const struct gt_board *board, const struct gt_machine *machine);

/** @p feature is as in /proc/cpuinfo, of a 32-bit or a 64-bit kernel. */
bool gt_board_has(const struct gt_board *board, const char *feature);

/** The compiler's option for the board, such as "-mcpu=cortex-a72". The caller frees it. */
char *gt_board_compiler_flag(const struct gt_board *board, bool is_64_bit);

/** The container platforms that the board runs, best first and separated by spaces. */
char *gt_board_platforms(const struct gt_board *board);

#define GT_BOARD_FORMAT "graphtop-board"
enum {
	GT_BOARD_VERSION = 1
};

#endif
