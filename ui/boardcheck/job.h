/* One run of boardcheck: what was asked, and the steps that answer it. */
#ifndef GT_BOARDCHECK_JOB_H
#define GT_BOARDCHECK_JOB_H
#include "alignment/survey.h"
#include "inspector/kernels/registry.h"
#include "symbolcheck/board/report.h"
#include "symbolcheck/causes/batch.h"
#include "ui/cli/runtime.h"

struct gt_job {
	struct gt_cli_runtime choice;
	char *board, *registry, *baseline;
	char **paths, **plugins, **models, **smokes;
	int partition;
	gboolean this_board, run;

	GPtrArray *read_models;
	struct gt_registry *saved_registry;
	struct gt_board_report *preflight;
	struct gt_batch *batch;
	char **environment;
	const struct gt_simulated_runtime *runtime; /**< NULL if none was asked for, or found. */
};

/** Unpacking an image is slow, so a bad model or registry is refused first. */
bool gt_job_read_models(struct gt_job *job, GError **error);

/** @p dumped is the registry of the runtime that was started, or NULL. */
bool gt_job_check_models(struct gt_job *job, const struct gt_registry *dumped, GError **error);

/** Find the runtime and judge the plugins, without running anything. */
void gt_job_find_stack(struct gt_job *job);

/** Start the runtime if that was asked for, and settle the plugins and the models. */
bool gt_job_check_stack(struct gt_job *job, GError **error);

/** Run @p words in the image, under aligntrap. */
struct gt_survey *gt_job_survey(struct gt_job *job, char **words, char **environment,
				GError **error);
void gt_job_run_smokes(struct gt_job *job);

struct gt_finding *gt_job_explain_illegal(const struct gt_job *job, const struct gt_site *site);

/** Start the runtime and open @p plugin, which may be NULL, to see which instruction is illegal. */
struct gt_finding *gt_job_find_illegal(struct gt_job *job, const char *plugin);

/** The checks that only the board itself can answer. */
void gt_job_check_device(struct gt_job *job);

/** The page size for qemu-user, which emulates the usual one best when it is not told. */
static inline unsigned gt_job_page_size(const struct gt_job *job)
{
	return job->preflight->board->page_size > 4096 ? (unsigned)job->preflight->board->page_size
						       : 0;
}

#endif
