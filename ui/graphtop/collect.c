#include <signal.h>

#include "common/base/text.h"
#include "inspector/collect/collect.h"
#include "ui/cli/status_line.h"
#include "ui/graphtop/command.h"

enum {
	DEFAULT_TIMEOUT_S = 60,
	LONGEST_TIMEOUT_S = 48 * 3600,
	DEFAULT_FANOUT = 64,
	WIDEST_FANOUT = 256, /**< Each host takes two of the usual 1,024 descriptors. */
	MOST_NAMED = 3,
	MOST_GAPS = 10,
};

struct choices {
	char *ssh, *slurm, *kube, *namespace, *container, *directory, *remote, *timeout;
	int fanout;
	gboolean details;
};

static void choices_clear(struct choices *choices)
{
	char *texts[] = { choices->ssh,	      choices->slurm,	  choices->kube,
			  choices->namespace, choices->container, choices->directory,
			  choices->remote,    choices->timeout };
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
}
typedef struct choices choices;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(choices, choices_clear)

struct progress {
	bool is_on_terminal;
	int64_t due_ns, deadline_ns;
};

static volatile sig_atomic_t is_interrupted;

static void note_interruption(int number)
{
	(void)number;
	is_interrupted = true;
}

static bool show_progress(const GPtrArray *results, void *data)
{
	struct progress *progress = data;
	int64_t now_ns = gt_now_ns();
	if (now_ns < progress->due_ns)
		return !is_interrupted;
	progress->due_ns = now_ns + (progress->is_on_terminal ? GT_SECOND / 5 : 5 * GT_SECOND);
	g_autoptr(GPtrArray) awaited = g_ptr_array_new();
	gt_each(struct gt_collect_result, result, results)
		if (!result->is_done)
			g_ptr_array_add(awaited, result->host);
	g_autofree char *names = gt_text_list(awaited, MOST_NAMED);
	g_autofree char *line = g_strdup_printf(
		"%u of %u hosts done, %d s left; waiting for %s", results->len - awaited->len,
		results->len, (int)(MAX(progress->deadline_ns - now_ns, 0) / GT_SECOND), names);
	if (awaited->len && progress->is_on_terminal)
		gt_status_line_show(line);
	else if (awaited->len)
		gt_print_message("%s", line);
	return !is_interrupted;
}

/* Hosts whose errors differ only in the host's name and in ids share one gap. */
static GPtrArray *folded_gaps(const GPtrArray *results)
{
	GPtrArray *gaps = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free);
	g_autoptr(GPtrArray) kinds =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_reason =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GRegex) id = g_regex_new("[0-9a-f]{32,}", G_REGEX_RAW, 0, NULL);
	gt_each(struct gt_collect_result, result, results) {
		if (result->processes != GT_ABSENT)
			continue;
		g_autoptr(GString) why =
			g_string_new(((struct gt_gap *)result->gaps->pdata[0])->why);
		g_string_replace(why, result->host, "", 0);
		g_autofree char *reason = g_regex_replace_literal(id, why->str, -1, 0, "", 0, NULL);
		if (!g_hash_table_contains(by_reason, reason)) {
			g_ptr_array_add(kinds, g_ptr_array_new());
			g_hash_table_insert(by_reason, g_strdup(reason),
					    kinds->pdata[kinds->len - 1]);
		}
		g_ptr_array_add(g_hash_table_lookup(by_reason, reason), result);
	}
	gt_each(GPtrArray, alike, kinds) {
		g_autoptr(GPtrArray) hosts = g_ptr_array_new();
		gt_each(struct gt_collect_result, result, alike)
			g_ptr_array_add(hosts, result->host);
		const struct gt_gap *gap =
			((struct gt_collect_result *)alike->pdata[0])->gaps->pdata[0];
		g_autofree char *names = gt_text_list(hosts, MOST_NAMED);
		g_autofree char *what =
			g_strconcat(hosts->len > 1 ? "hosts " : "host ", names, NULL);
		gt_gap_add(gaps, what, gap->why, gap->remedy);
	}
	gt_each(struct gt_collect_result, result, results)
		gt_each(struct gt_gap, gap, result->gaps) {
			g_autofree char *what = g_strconcat(gap->what, " on ", result->host, NULL);
			if (result->processes != GT_ABSENT && result->is_incomplete)
				gt_gap_add(gaps, what, gap->why, gap->remedy);
		}
	return gaps;
}

static json_t *report_json(const GPtrArray *results, const GPtrArray *gaps, const char *directory)
{
	json_t *json = gt_report_json("graphtop-collect", NULL, gaps), *hosts = json_array();
	gt_each(struct gt_collect_result, result, results) {
		const struct gt_gap *gap =
			result->processes == GT_ABSENT ? result->gaps->pdata[0] : NULL;
		json_array_append_new(hosts,
				      json_pack("{so so* so*}", "name", gt_json_text(result->host),
						"processes", gt_json_number(result->processes),
						"error", gap ? gt_json_text(gap->why) : NULL));
	}
	gt_json_put(json, "directory", gt_json_text(directory));
	gt_json_put(json, "hosts", hosts);
	return json;
}

static enum gt_exit report(const GPtrArray *results, const char *directory, bool as_json)
{
	unsigned answered = 0, processes = 0;
	bool is_incomplete = false;
	gt_each(struct gt_collect_result, result, results) {
		answered += result->processes != GT_ABSENT;
		processes += (unsigned)MAX(result->processes, 0);
		is_incomplete |= result->is_incomplete;
	}
	g_autoptr(GPtrArray) gaps = folded_gaps(results);
	if (answered && !processes)
		gt_gap_add(gaps, "the job",
			   "no host that answered runs a known framework in a process that this "
			   "user can see",
			   "check the list of hosts, and collect as the job's user");
	enum gt_exit status = !processes      ? GT_EXIT_CANNOT_INSPECT
			      : is_incomplete ? GT_EXIT_INCOMPLETE
					      : GT_EXIT_FINE;
	if (as_json)
		return gt_print_json(report_json(results, gaps, directory), status);

	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_page_line(&page, GT_BOLD, "%u of %u host%s answered, with %u process%s.", answered,
		     results->len, results->len == 1 ? "" : "s", processes,
		     processes == 1 ? "" : "es");
	gt_report_gaps(&page, gaps, MOST_GAPS);
	if (processes) {
		g_autofree char *quoted = g_shell_quote(directory);
		gt_page_end_line(&page);
		gt_page_line(&page, GT_PLAIN, "Next: graphtop why %s", quoted);
	}
	return gt_print_text(page.text->str, status);
}

static char **remote_command(const struct choices *chosen, const struct gt_arguments *arguments)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *watch =
		g_strdup_printf("--watch=%d.%03d", (int)(arguments->watch_ns / GT_SECOND),
				(int)(arguments->watch_ns % GT_SECOND / GT_MILLISECOND));
	gt_strv_add(words, chosen->remote ? chosen->remote : "graphtop", "snapshot", "--all",
		    "--allow-empty", watch);
	if (arguments->socket_only)
		g_strv_builder_add(words, "--socket-only");
	if (chosen->details)
		g_strv_builder_add(words, "--details");
	return g_strv_builder_end(words);
}

static enum gt_exit collect(struct gt_transport_options options, const struct choices *chosen,
			    const struct gt_arguments *arguments)
{
	g_auto(GStrv) remote = remote_command(chosen, arguments);
	struct progress progress = { gt_output_is_terminal(STDERR_FILENO), 0, options.deadline_ns };
	struct gt_collection collection = { options, remote, chosen->directory, show_progress,
					    &progress };
	// The first Ctrl-C keeps what has come so far; a second ends us.
	struct sigaction once = { .sa_handler = note_interruption,
				  .sa_flags = (int)SA_RESETHAND | SA_RESTART };
	sigaction(SIGINT, &once, NULL);
	sigaction(SIGTERM, &once, NULL);

	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) results = gt_collect(&collection, &error);
	gt_status_line_show("");
	return results ? report(results, chosen->directory, arguments->json)
		       : gt_print_error(error);
}

static enum gt_exit check_and_collect(const struct gt_command *command,
				      const struct choices *chosen,
				      const struct gt_arguments *arguments)
{
	if (!!chosen->ssh + !!chosen->slurm + !!chosen->kube != 1 || *arguments->operands)
		return gt_usage_error(command,
				      "name the hosts with one of --ssh, --slurm and --kube");
	if (!chosen->directory || !*chosen->directory)
		return gt_usage_error(command, "name a directory for the snapshots with -o");
	if (!chosen->kube && (chosen->namespace || chosen->container))
		return gt_usage_error(command, "--namespace and --container go with --kube");
	if (chosen->fanout < 1 || chosen->fanout > WIDEST_FANOUT)
		return gt_usage_error(command, "--fanout takes a number from 1 to %d",
				      WIDEST_FANOUT);
	int64_t timeout_ns = DEFAULT_TIMEOUT_S * GT_SECOND + arguments->watch_ns;
	if (!gt_cli_seconds(command, "--timeout", chosen->timeout, LONGEST_TIMEOUT_S, &timeout_ns))
		return GT_EXIT_USAGE;
	if (timeout_ns <= arguments->watch_ns)
		return gt_usage_error(command, "--timeout takes more seconds than --watch");

	struct gt_transport_options options = {
		&gt_transport_ssh,	  chosen->ssh,
		chosen->namespace,	  chosen->container,
		(unsigned)chosen->fanout, gt_now_ns() + timeout_ns
	};
	if (!chosen->ssh) {
		options.transport = chosen->slurm ? &gt_transport_slurm : &gt_transport_kube;
		options.selection = chosen->slurm ? chosen->slurm : chosen->kube;
	}
	if (!g_regex_match_simple(options.transport->pattern, options.selection, G_REGEX_RAW, 0))
		return gt_usage_error(command, "\"%s\" is not %s", options.selection,
				      options.transport->kind);
	return collect(options, chosen, arguments);
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	g_auto(choices) chosen = { .fanout = DEFAULT_FANOUT };
	const GOptionEntry options[] = {
		{ "ssh", 0, 0, G_OPTION_ARG_FILENAME, &chosen.ssh,
		  "Reach these hosts through ClusterShell", "NODESET" },
		{ "slurm", 0, 0, G_OPTION_ARG_FILENAME, &chosen.slurm,
		  "Reach this job's nodes through srun", "JOB" },
		{ "kube", 0, 0, G_OPTION_ARG_FILENAME, &chosen.kube,
		  "Reach the pods with these labels through kubectl", "SELECTOR" },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &chosen.directory,
		  "Save to this new or empty directory", "DIR" },
		{ "namespace", 0, 0, G_OPTION_ARG_FILENAME, &chosen.namespace,
		  "The pods' namespace", "NAME" },
		{ "container", 0, 0, G_OPTION_ARG_FILENAME, &chosen.container,
		  "The container to enter in each pod", "NAME" },
		{ "remote", 0, 0, G_OPTION_ARG_FILENAME, &chosen.remote,
		  "Where graphtop is on the hosts (default: on their PATH)", "PATH" },
		{ "timeout", 0, 0, G_OPTION_ARG_FILENAME, &chosen.timeout,
		  "Give up on hosts after this long in all (default 60 plus the watch)",
		  "SECONDS" },
		{ "fanout", 0, 0, G_OPTION_ARG_INT, &chosen.fanout,
		  "Ask so many hosts at once (default 64)", "N" },
		{ "details", 0, 0, G_OPTION_ARG_NONE, &chosen.details,
		  "Also idle graphs, all attributes and registered kernels", NULL },
		{ 0 },
	};
	g_auto(gt_arguments) arguments = { 0 };
	if (!gt_command_parse(command, words, GT_WITH_WATCH, options, &arguments))
		return arguments.status;
	return check_and_collect(command, &chosen, &arguments);
}

const struct gt_command gt_command_collect = {
	"collect", "-o DIR", "Save a snapshot of each of a job's hosts, for `why` to merge.", run
};
