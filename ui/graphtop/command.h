/* What graphtop's commands share: parsing arguments and printing results. */
#ifndef GT_COMMAND_H
#define GT_COMMAND_H
#include "inspector/source/operands.h"
#include "ui/cli/cli.h"

extern const struct gt_command gt_command_why, gt_command_stacks, gt_command_snapshot,
	gt_command_collect, gt_command_list, gt_command_run, gt_command_top, gt_command_kernels,
	gt_command_registry, gt_command_watch;

struct gt_arguments {
	gboolean json, socket_only, strict;
	int64_t watch_ns, patience_ns;
	bool has_watch; /**< The user has asked for a watch of that length. */
	struct gt_rootfs *root;
	char *debuginfod_find;
	char **operands;     /**< Never NULL. */
	enum gt_exit status; /**< What to exit with if the command is not to run. */
};

void gt_arguments_clear(struct gt_arguments *arguments);
typedef struct gt_arguments gt_arguments;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_arguments, gt_arguments_clear)

enum gt_common_options {
	GT_WITH_WATCH = 1 << 0, /**< --watch and --socket-only. */
	GT_NEEDS_OPERANDS = 1 << 1,
	GT_WITH_STRICT = 1 << 2,
	GT_WRAPS_A_COMMAND = 1 << 3, /**< Options after the first operand are not ours. */
	GT_WITH_FILES = 1 << 4,	     /**< --root and --debuginfod. */
	GT_WITH_PATIENCE = 1 << 5,
};

/** Parse @p words with the command's @p own options, if any. False if the command is not to run. */
bool gt_command_parse(const struct gt_command *command, char **words, unsigned common,
		      const GOptionEntry *own, struct gt_arguments *ret);

enum gt_why_form {
	GT_WHY_REPORT,
	GT_WHY_DOT,
	GT_WHY_TRACE,
};

/** Read the operands, or without any the user's only job, and print their diagnosis. */
enum gt_exit gt_print_why(const struct gt_arguments *arguments, enum gt_why_form form);

/** Print one line for each of the processes @p pids (int64_t). */
enum gt_exit gt_print_list(const GArray *pids, bool as_json);

/** Print a view as text or JSON. The status says whether the snapshot was complete. */
enum gt_exit gt_print_snapshot(const struct gt_snapshot *snapshot, bool as_json,
			       void (*text_view)(struct gt_page *, const struct gt_snapshot *),
			       json_t *(*json_view)(const struct gt_snapshot *));

#endif
