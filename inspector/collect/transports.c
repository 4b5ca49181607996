#include "inspector/collect/transports.h"

#include <signal.h>
#include <string.h>

#include "common/base/child.h"
#include "common/base/subprocess_pool.h"
#include "common/base/text.h"
#include "common/freestanding/limits.h"

#define HOST_PATTERN "^\\w[\\w.@:-]{0,240}\\z"

bool gt_transport_start(struct gt_subprocess_pool *pool, char **command, void *data, GError **error)
{
	// SIGKILL would leave the remote end running.
	struct gt_subprocess program = { command, .searches_path = true, .orphan_signal = SIGTERM };
	return gt_subprocess_pool_start(pool, program, data, error);
}

struct answer {
	GPtrArray *lines;
	char *last_stderr;
	int status;
};

static void take_line(void *data, bool is_stderr, char *line)
{
	struct answer *answer = data;
	if (!*g_strstrip(line))
		return;
	if (is_stderr)
		gt_text_replace(&answer->last_stderr, g_strndup(line, GT_MAX_NAME_BYTES));
	else
		g_ptr_array_add(answer->lines, g_strdup(line));
}

static void take_exit(void *data, int status)
{
	((struct answer *)data)->status = status;
}

/* Run @p command, and return the lines that it prints. */
static GPtrArray *ask(const struct gt_transport_options *options, char **command, GError **error)
{
	static const struct gt_subprocess_listener listener = { .on_line = take_line,
								.on_exit = take_exit };
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	struct answer answer = { .lines = lines };
	g_autoptr(gt_subprocess_pool) pool = gt_subprocess_pool_new(&listener);
	if (!gt_transport_start(pool, command, &answer, error))
		return NULL;
	while (gt_subprocess_pool_running(pool) && gt_now_ns() < options->deadline_ns &&
	       lines->len <= GT_MAX_HOSTS)
		gt_subprocess_pool_poll(pool);
	g_autofree char *last_stderr = answer.last_stderr,
			*end = gt_child_describe_status(answer.status);
	if (lines->len > GT_MAX_HOSTS)
		gt_fail(error, GT_ERROR_FORMAT, "%s names more than %d hosts", options->selection,
			GT_MAX_HOSTS);
	else if (gt_subprocess_pool_running(pool))
		gt_fail(error, GT_ERROR_IO, "%s did not list the hosts before the deadline",
			*command);
	else if (answer.status != 0)
		gt_fail(error, GT_ERROR_IO, "%s could not list the hosts of %s: %s", *command,
			options->selection, last_stderr ? last_stderr : end);
	else
		return g_steal_pointer(&lines);
	return NULL;
}

#define ASK(options, error, ...)                                                                   \
	ask((options), (char **)(const char *[]){ __VA_ARGS__, NULL }, (error))

static bool add_all(GPtrArray *destinations, GPtrArray *owned_names, const char *prefix,
		    const char *job)
{
	g_autoptr(GPtrArray) names = owned_names;
	for (unsigned i = 0; names && i < names->len; i++) {
		const char *name = names->pdata[i];
		struct gt_destination destination = {
			g_strdup(name + (g_str_has_prefix(name, prefix) ? strlen(prefix) : 0)),
			g_strdup(job)
		};
		g_ptr_array_add(destinations, g_memdup2(&destination, sizeof destination));
	}
	return names != NULL;
}

static void add_option(GStrvBuilder *words, const char *option, const char *value)
{
	g_autofree char *word = g_strconcat(option, "=", value, NULL);
	if (value)
		g_strv_builder_add(words, word);
}

static bool list_nodes(const struct gt_transport_options *options, GPtrArray *destinations,
		       GError **error)
{
	return add_all(
		destinations,
		ASK(options, error, "cluset", "--expand", "--separator=\\n", options->selection),
		"", NULL);
}

static void command_clush(const struct gt_transport_options *options,
			  const struct gt_destination *unused, char *const *remote,
			  GStrvBuilder *words)
{
	(void)unused;
	g_autofree char *fanout = g_strdup_printf("--fanout=%u", options->fanout);
	gt_strv_add(words, "clush", "--nostdin", "--color=never", fanout, "-w", options->selection,
		    "--");
	// ssh passes the command to the remote shell, so each word needs quoting.
	for (; *remote; remote++) {
		g_autofree char *quoted = g_shell_quote(*remote);
		g_strv_builder_add(words, quoted);
	}
}

const struct gt_transport gt_transport_ssh = {
	.program = "clush",
	// ClusterShell puts a group's name into a shell command, so shell syntax is refused.
	.pattern = "^[\\w@\\[*][\\w.@:,!&^*/\\[\\]-]*\\z",
	.kind = "a node set, such as w[0-63] or @gpu",
	.remedy = "see that ssh reaches it without a password",
	.asks_all_hosts = true,
	.list = list_nodes,
	.command = command_clush,
};

/*
 * Returns the options without which Slurm would queue our step behind the one that hangs. Before
 * 20.11 steps shared processors unasked, and before 22.05 --overlap shares nothing else.
 */
static const char *const *sharing_options(const struct gt_transport_options *options)
{
	// A step with --mem=0 may use the job's memory, and reserves none of it.
	static const char *const old[] = { "--overlap", "--mem=0", "--gres=none", NULL };
	static const char *const current[] = { "--overlap", NULL };
	g_autoptr(GPtrArray) lines = ASK(options, NULL, "srun", "--version");
	g_autofree char *release =
		gt_text_capture(lines ? gt_at(lines, 0) : NULL, "^slurm\\S* (\\d+\\.\\d+)");
	if (!release || strverscmp(release, "22.05") >= 0)
		return current;
	return strverscmp(release, "20.11") >= 0 ? old : old + 1;
}

/* squeue prints one line for each part of a job array or a heterogeneous job. */
static bool list_allocation(const struct gt_transport_options *options, GPtrArray *destinations,
			    GError **error)
{
	g_autofree char *jobs = g_strconcat("--jobs=", options->selection, NULL);
	g_autoptr(GPtrArray) parts =
		ASK(options, error, "squeue", "--noheader", "--states=RUNNING,SUSPENDED,STOPPED",
		    "--format=%A %N", jobs);
	for (unsigned i = 0; parts && i < parts->len; i++) {
		g_auto(GStrv) fields = g_strsplit(parts->pdata[i], " ", 2);
		if (fields[1] &&
		    !add_all(destinations,
			     ASK(options, error, "scontrol", "show", "hostnames", fields[1]), "",
			     fields[0]))
			return false;
	}
	if (!destinations->len)
		return parts && gt_fail(error, GT_ERROR_GONE, "Slurm job %s is not running",
					options->selection);
	const char *const *sharing = sharing_options(options);
	gt_each(struct gt_destination, destination, destinations)
		destination->sharing = sharing;
	return true;
}

/* Each node gets a step of its own, because a step on all nodes fails if one of them is down. */
static void command_srun(const struct gt_transport_options *options,
			 const struct gt_destination *destination, char *const *remote,
			 GStrvBuilder *words)
{
	(void)options;
	g_strv_builder_add(words, "srun");
	gt_strv_add_all(words, destination->sharing);
	gt_strv_add(words, "--nodes=1", "--ntasks=1", "--mpi=none", "--input=none", "--chdir=/",
		    "--job-name=graphtop", "--quiet");
	add_option(words, "--jobid", destination->job);
	add_option(words, "--nodelist", destination->name);
	g_strv_builder_add(words, "--");
	gt_strv_add_all(words, (const char **)remote);
}

const struct gt_transport gt_transport_slurm = {
	.program = "srun",
	.pattern = "^\\d+([_+]\\d+)?\\z",
	.kind = "a Slurm job id, such as 4121 or 4121_7",
	.remedy = "see the node's state in sinfo, and collect as the job's user",
	.list = list_allocation,
	.command = command_srun,
};

/* Pods that have ended stay listed, often beside their replacements. One that is pending counts. */
static bool list_pods(const struct gt_transport_options *options, GPtrArray *destinations,
		      GError **error)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	gt_strv_add(words, "kubectl", "get", "pods", "--output=name",
		    "--field-selector=status.phase!=Succeeded,status.phase!=Failed");
	add_option(words, "--selector", options->selection);
	add_option(words, "--namespace", options->namespace);
	g_auto(GStrv) command = g_strv_builder_end(words);
	return add_all(destinations, ask(options, command, error), "pod/", NULL) &&
	       (destinations->len ||
		gt_fail(error, GT_ERROR_GONE,
			"%s selects no host: no such pod is running or pending",
			options->selection));
}

static void command_kubectl(const struct gt_transport_options *options,
			    const struct gt_destination *destination, char *const *remote,
			    GStrvBuilder *words)
{
	gt_strv_add(words, "kubectl", "exec");
	add_option(words, "--namespace", options->namespace);
	add_option(words, "--container", options->container);
	gt_strv_add(words, destination->name, "--");
	gt_strv_add_all(words, (const char **)remote);
}

const struct gt_transport gt_transport_kube = {
	.program = "kubectl",
	.pattern = "\\w",
	.kind = "a label selector, such as job-name=train",
	.remedy = "see `kubectl describe pod`, and name the trainer's container with --container",
	.list = list_pods,
	.command = command_kubectl,
};

static void destination_free(void *data)
{
	struct gt_destination *destination = data;
	g_free(destination->name);
	g_free(destination->job);
	g_free(destination);
}

GPtrArray *gt_transport_list_hosts(const struct gt_transport_options *options, GError **error)
{
	g_autoptr(GPtrArray) destinations = g_ptr_array_new_with_free_func(destination_free);
	g_autofree char *program = g_find_program_in_path(options->transport->program);
	if (!program) {
		gt_fail(error, GT_ERROR_IO, "%s is not on PATH; install it on this host",
			options->transport->program);
		return NULL;
	}
	if (!options->transport->list(options, destinations, error))
		return NULL;
	g_autoptr(GRegex) plain = g_regex_new(HOST_PATTERN, G_REGEX_RAW, 0, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (unsigned i = destinations->len; i-- > 0;) {
		const struct gt_destination *destination = destinations->pdata[i];
		if (!g_regex_match(plain, destination->name, 0, NULL)) {
			gt_fail(error, GT_ERROR_FORMAT,
				"%s includes \"%.80s\", which is not a host name",
				options->selection, destination->name);
			return NULL;
		}
		if (g_hash_table_contains(seen, destination->name))
			g_ptr_array_remove_index(destinations, i);
		else
			g_hash_table_add(seen, destination->name);
	}
	if (destinations->len)
		return g_steal_pointer(&destinations);
	gt_fail(error, GT_ERROR_GONE, "%s selects no host", options->selection);
	return NULL;
}
