/* One preflight: every check of whether an image will run on a board, in order. */
#ifndef GT_PREFLIGHT_PREFLIGHT_H
#define GT_PREFLIGHT_PREFLIGHT_H
#include "symbolcheck/board/report.h"

/** Lists end with NULL. Any pointer but the callbacks may be NULL. */
struct gt_preflight_options {
	char *image;	    /**< NULL to check the running system. */
	unsigned partition; /**< Counts from 1; 0 for the only root partition. */
	char *platform;	    /**< Of a container image; NULL for the best one for the board. */
	char **paths;	    /**< Check only these files and directories of the image. */
	char *against;	    /**< The runtime, as gt_installation_find() takes it. */
	char **settings;    /**< NAME=VALUE for the environment of whatever runs. */
	char **plugins;	    /**< Paths in the image. */
	char **models;	    /**< Paths on this machine. */
	char *registry;	    /**< A saved registry, to use in place of the runtime's. */
	bool run;	    /**< Also start the runtime, and run `smoke_commands`. */
	bool imports;	    /**< With `run`, also import each Python package that has extensions. */
	char **smoke_commands;	/**< Each must be quoted as g_shell_parse_argv() wants it. */
	bool this_board;	/**< Also test the processor and the kernel that we run on. */
	int64_t limit_ns;	/**< For each start, load or command. */
	const json_t *baseline; /**< From gt_baseline_read(). */

	/** Called with a few words for the user before each slow step. */
	void (*on_step)(const char *text);
	/** Called after each file that was checked. */
	void (*on_file)(unsigned done, unsigned total);
};

struct gt_preflight {
	struct gt_board_report *report;

	/* The other members are private to preflight/. */
	const struct gt_preflight_options *options;
	struct gt_rootfs *root;
	char **paths, **plugins; /**< As in the options, but absolute. */
	char **environment;
	GPtrArray *models;
	struct gt_registry *saved_registry;
	struct gt_batch *batch;
	const struct gt_simulated_runtime *runtime; /**< NULL if none was asked for, or found. */
};

/** Fails if an input cannot be read. @p board and @p options must outlive the result. */
struct gt_preflight *gt_preflight_run(const struct gt_board *board,
				      const struct gt_preflight_options *options, GError **error);
void gt_preflight_free(struct gt_preflight *preflight);
typedef struct gt_preflight gt_preflight;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_preflight, gt_preflight_free)

#endif
