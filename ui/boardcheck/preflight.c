#include "common/rootfs/emulator.h"
#include "symbolcheck/board/files.h"
#include "ui/boardcheck/commands.h"
#include "ui/boardcheck/job.h"
#include "ui/boardcheck/report.h"
#include "ui/cli/status_line.h"
#include "ui/report/ci.h"

static void job_clear(struct gt_job *job)
{
	gt_cli_runtime_clear(&job->choice);
	g_free(job->board);
	g_free(job->registry);
	g_free(job->baseline);
	g_clear_pointer(&job->read_models, g_ptr_array_unref);
	gt_registry_free(job->saved_registry);
	char **lists[] = { job->paths, job->plugins, job->models, job->smokes, job->environment };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		g_strfreev(lists[i]);
}

static const char *bad_usage(const struct gt_job *job, char **operands)
{
	if (job->this_board ? job->board || *operands || job->partition
			    : !job->board || g_strv_length(operands) != 1)
		return "give --board and one image, or --this-board and none";
	if (job->partition < 0)
		return "--partition counts from 1";
	for (char **smoke = job->smokes; smoke && *smoke; smoke++)
		if (!g_shell_parse_argv(*smoke, NULL, NULL, NULL))
			return "--smoke takes a command, quoted as for a shell";
	return NULL;
}

static void make_absolute(char **paths, const struct gt_rootfs *root)
{
	for (; paths && *paths; paths++) {
		g_autofree char *given = *paths;
		*paths = g_canonicalize_filename(given, root->image ? "/" : NULL);
	}
}

static bool check(struct gt_job *job, GError **error)
{
	struct gt_rootfs *root = job->preflight->root;
	make_absolute(job->paths, root);
	make_absolute(job->plugins, root);
	// What a plugin is compiled for matters even if only other files are named.
	for (char **plugin = job->plugins; job->paths && plugin && *plugin; plugin++)
		if (gt_rootfs_test(root, *plugin, G_FILE_TEST_EXISTS)) {
			unsigned count = g_strv_length(job->paths);
			job->paths = g_renew(char *, job->paths, count + 2);
			job->paths[count] = g_strdup(*plugin);
			job->paths[count + 1] = NULL;
		}
	job->environment = gt_guest_environment_with(root, job->choice.settings);
	gt_job_find_stack(job);
	const struct gt_file_checks checks = { job->paths, job->environment, job->runtime,
					       gt_status_line_show_count };
	if (!gt_board_check_files(job->preflight, job->batch->system, &checks, error) ||
	    !gt_job_check_stack(job, error))
		return false;
	if (job->run)
		gt_job_run_smokes(job);
	if (job->this_board)
		gt_job_check_device(job);
	gt_board_report_conclude(job->preflight);
	return true;
}

static bool save_for_ci(const struct gt_ci *ci, const struct gt_board_report *preflight,
			GError **error)
{
	g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(struct gt_case));
	g_autoptr(GPtrArray) lists =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	for (enum gt_check check = 0; check < GT_CHECKS; check++) {
		g_ptr_array_add(lists, gt_board_report_findings(preflight, check));
		if (gt_board_report_result(preflight, check))
			g_array_append_vals(
				cases,
				&(struct gt_case){ gt_check_names[check], lists->pdata[check] }, 1);
	}
	return gt_ci_save(ci, gt_output_program_name(), cases, preflight->gaps, error);
}

static enum gt_exit report(const struct gt_board_report *preflight, const struct gt_ci *ci,
			   bool json)
{
	g_autoptr(GPtrArray) findings = gt_board_report_findings(preflight, GT_CHECKS);
	g_autoptr(GError) error = NULL;
	enum gt_exit status = save_for_ci(ci, preflight, &error)
				      ? gt_report_exit(findings, preflight->gaps->len, ci->strict)
				      : gt_print_error(error);
	if (json)
		return gt_print_json(gt_view_board_report_json(preflight), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_board_report(&page, preflight);
	return gt_print_text(page.text->str, status);
}

static struct gt_rootfs *open_root(const struct gt_job *job, GError **error)
{
	gt_status_line_show("Reading the image");
	return job->partition ? gt_rootfs_open_partition(job->choice.image,
							 (unsigned)job->partition, error)
			      : gt_rootfs_open(job->choice.image, error);
}

static enum gt_exit run_job(const struct gt_command *command, struct gt_job *job,
			    const struct gt_ci *ci, bool json)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_board) board =
		job->board ? gt_board_open(job->board, &error) : gt_board_detect(&error);
	if (g_error_matches(error, GT_ERROR, GT_ERROR_GONE))
		return gt_usage_error(command, "%s", error->message);
	g_autoptr(json_t) baseline =
		board && job->baseline ? gt_baseline_read(job->baseline, &error) : NULL;
	g_autoptr(gt_rootfs) root =
		!error && gt_ci_can_save(ci, &error) && gt_job_read_models(job, &error)
			? open_root(job, &error)
			: NULL;
	g_autoptr(gt_batch) batch = job->batch =
		root ? gt_batch_new(root, job->choice.against, job->choice.settings) : NULL;
	g_autoptr(gt_board_report) preflight = job->preflight = gt_board_report_new(board, root);
	if (batch)
		batch->stays_in_root = true;
	bool is_checked = root && check(job, &error);
	gt_status_line_show("");
	if (!is_checked)
		return gt_print_error(error);
	if (baseline)
		gt_baseline_apply(baseline, preflight);
	return report(preflight, ci, json);
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	__attribute__((cleanup(job_clear))) struct gt_job job = { 0 };
	gt_cli_runtime_init(&job.choice);
	g_autofree char *names = gt_board_names(),
			*boards = g_strconcat("A profile's file, or one of ", names, NULL);
	const GOptionEntry entries[] = {
		{ "board", 0, 0, G_OPTION_ARG_FILENAME, &job.board, boards, "BOARD" },
		{ "this-board", 0, 0, G_OPTION_ARG_NONE, &job.this_board,
		  "Check the system that this runs on", NULL },
		{ "partition", 0, 0, G_OPTION_ARG_INT, &job.partition,
		  "Which one, if a disk has several roots", "N" },
		{ "check", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job.paths,
		  "Only this file or directory of the image", "PATH" },
		{ "plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job.plugins,
		  "A plugin in the image that must load", "SO" },
		{ "model", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job.models,
		  "A model on this machine that must run", "FILE" },
		{ "registry", 0, 0, G_OPTION_ARG_FILENAME, &job.registry,
		  "Check models against what `graphtop registry` saved", "FILE" },
		{ "run", 0, 0, G_OPTION_ARG_NONE, &job.run,
		  "Also start the runtime and load the plugins, under qemu-user", NULL },
		{ "smoke", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &job.smokes,
		  "Also run this under aligntrap; implies --run", "COMMAND" },
		{ "baseline", 0, 0, G_OPTION_ARG_FILENAME, &job.baseline,
		  "Fail only on what this JSON report does not have", "REPORT" },
		{ 0 },
	};
	g_auto(gt_ci) ci;
	gt_ci_init(&ci);
	g_auto(gt_cli) cli = { .tables = { entries, job.choice.naming, job.choice.timing,
					   ci.options } };
	if (!gt_cli_parse(command, words, &cli))
		return cli.status;
	const char *problem = bad_usage(&job, cli.operands);
	if (problem)
		return gt_usage_error(command, "%s", problem);
	job.choice.image = g_strdup(*cli.operands);
	job.run |= job.smokes || job.this_board;
	return gt_cli_runtime_check(&job.choice, command) ? run_job(command, &job, &ci, cli.json)
							  : GT_EXIT_USAGE;
}

const struct gt_command gt_command_preflight = {
	NULL, "IMAGE",
	"Tell whether the programs, libraries, plugins and models of an image will run on a "
	"board.\n"
	"IMAGE is a directory, an archive, a file system or a disk, compressed or not.\n\n"
	"`boardcheck profile` describes the board that it runs on.\n\n" GT_EXIT_HELP,
	run
};
