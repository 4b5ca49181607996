#include "inspector/collect/launchers.h"

#include <string.h>

#include "common/base/child.h"
#include "common/base/text.h"
#include "common/freestanding/limits.h"
#include "inspector/collect/subprocess_pool.h"

#define HOST_PATTERN "^\\w[\\w.@:-]{0,240}\\z"

struct answer {
	GPtrArray *lines;
	char *complaint;
	int status;
};

static void hear(void *subject, bool is_complaint, char *line)
{
	struct answer *answer = subject;
	if (!*g_strstrip(line))
		return;
	if (is_complaint)
		gt_text_replace(&answer->complaint, g_strndup(line, GT_MAX_NAME_BYTES));
	else
		g_ptr_array_add(answer->lines, g_strdup(line));
}

static void note_end(void *subject, int status)
{
	((struct answer *)subject)->status = status;
}

/* The lines that @p command prints. */
static GPtrArray *ask(const struct gt_reach *reach, char **command, GError **error)
{
	static const struct gt_subprocess_listener listener = { hear, note_end };
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	struct answer answer = { .lines = lines };
	g_autoptr(gt_subprocess_pool) errands = gt_subprocess_pool_new(&listener);
	if (!gt_subprocess_pool_start(errands, command, &answer, error))
		return NULL;
	while (gt_subprocess_pool_running(errands) && gt_now_ns() < reach->deadline_ns &&
	       lines->len <= GT_MAX_HOSTS)
		gt_subprocess_pool_attend(errands);
	g_autofree char *complaint = answer.complaint,
			*end = gt_child_describe_status(answer.status);
	if (lines->len > GT_MAX_HOSTS)
		gt_fail(error, GT_ERROR_FORMAT, "%s names more than %d hosts", reach->selection,
			GT_MAX_HOSTS);
	else if (gt_subprocess_pool_running(errands))
		gt_fail(error, GT_ERROR_IO, "%s did not list the hosts before the deadline",
			*command);
	else if (answer.status != 0)
		gt_fail(error, GT_ERROR_IO, "%s could not list the hosts of %s: %s", *command,
			reach->selection, complaint ? complaint : end);
	else
		return g_steal_pointer(&lines);
	return NULL;
}

#define ASK(reach, error, ...) ask((reach), (char **)(const char *[]){ __VA_ARGS__, NULL }, (error))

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

static bool list_nodes(const struct gt_reach *reach, GPtrArray *destinations, GError **error)
{
	return add_all(destinations,
		       ASK(reach, error, "cluset", "--expand", "--separator=\\n", reach->selection),
		       "", NULL);
}

static void command_clush(const struct gt_reach *reach, const struct gt_destination *unused,
			  char *const *remote, GStrvBuilder *words)
{
	(void)unused;
	g_autofree char *fanout = g_strdup_printf("--fanout=%u", reach->fanout);
	g_strv_builder_add_many(words, "clush", "--nostdin", "--color=never", fanout, "-w",
				reach->selection, "--", NULL);
	// ssh hands the command, though not the host's name, to the far end's shell.
	for (; *remote; remote++) {
		g_autofree char *quoted = g_shell_quote(*remote);
		g_strv_builder_add(words, quoted);
	}
}

const struct gt_launcher gt_launcher_ssh = {
	.program = "clush",
	// ClusterShell would put a group's name into a shell command.
	.pattern = "^[\\w@\\[*][\\w.@:,!&^*/\\[\\]-]*\\z",
	.kind = "a node set, such as w[0-63] or @gpu",
	.remedy = "see that ssh reaches it without a password",
	.asks_all = true,
	.list = list_nodes,
	.command = command_clush,
};

/* An array or a heterogeneous job has several lines. */
static bool list_allocation(const struct gt_reach *reach, GPtrArray *destinations, GError **error)
{
	g_autofree char *jobs = g_strconcat("--jobs=", reach->selection, NULL);
	g_autoptr(GPtrArray) parts =
		ASK(reach, error, "squeue", "--noheader", "--states=RUNNING,SUSPENDED,STOPPED",
		    "--format=%A %N", jobs);
	for (unsigned i = 0; parts && i < parts->len; i++) {
		g_auto(GStrv) fields = g_strsplit(parts->pdata[i], " ", 2);
		if (fields[1] &&
		    !add_all(destinations,
			     ASK(reach, error, "scontrol", "show", "hostnames", fields[1]), "",
			     fields[0]))
			return false;
	}
	return parts &&
	       (destinations->len ||
		gt_fail(error, GT_ERROR_GONE, "Slurm job %s is not running", reach->selection));
}

/* A step for each node, since a step on all of them fails as a whole if one is down. */
static void command_srun(const struct gt_reach *reach, const struct gt_destination *destination,
			 char *const *remote, GStrvBuilder *words)
{
	(void)reach;
	// Without --overlap it would queue behind the step that hangs.
	g_strv_builder_add_many(words, "srun", "--overlap", "--nodes=1", "--ntasks=1", "--mpi=none",
				"--input=none", "--chdir=/", "--job-name=graphtop", "--quiet",
				NULL);
	add_option(words, "--jobid", destination->job);
	add_option(words, "--nodelist", destination->name);
	g_strv_builder_add(words, "--");
	g_strv_builder_addv(words, (const char **)remote);
}

const struct gt_launcher gt_launcher_slurm = {
	.program = "srun",
	.pattern = "^\\d+([_+]\\d+)?\\z",
	.kind = "a Slurm job id, such as 4121 or 4121_7",
	.remedy = "see the node's state in sinfo, and collect as the job's user",
	.list = list_allocation,
	.command = command_srun,
};

static bool list_pods(const struct gt_reach *reach, GPtrArray *destinations, GError **error)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_strv_builder_add_many(words, "kubectl", "get", "pods", "--output=name", NULL);
	add_option(words, "--selector", reach->selection);
	add_option(words, "--namespace", reach->namespace);
	g_auto(GStrv) command = g_strv_builder_end(words);
	return add_all(destinations, ask(reach, command, error), "pod/", NULL);
}

static void command_kubectl(const struct gt_reach *reach, const struct gt_destination *destination,
			    char *const *remote, GStrvBuilder *words)
{
	g_strv_builder_add_many(words, "kubectl", "exec", NULL);
	add_option(words, "--namespace", reach->namespace);
	add_option(words, "--container", reach->container);
	g_strv_builder_add_many(words, destination->name, "--", NULL);
	g_strv_builder_addv(words, (const char **)remote);
}

const struct gt_launcher gt_launcher_kube = {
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

GPtrArray *gt_reach_list(const struct gt_reach *reach, GError **error)
{
	g_autoptr(GPtrArray) destinations = g_ptr_array_new_with_free_func(destination_free);
	g_autofree char *program = g_find_program_in_path(reach->launcher->program);
	if (!program) {
		gt_fail(error, GT_ERROR_IO, "%s is not on PATH; install it on this host",
			reach->launcher->program);
		return NULL;
	}
	if (!reach->launcher->list(reach, destinations, error))
		return NULL;
	g_autoptr(GRegex) plain = g_regex_new(HOST_PATTERN, G_REGEX_RAW, 0, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (unsigned i = destinations->len; i-- > 0;) {
		const struct gt_destination *destination = destinations->pdata[i];
		if (!g_regex_match(plain, destination->name, 0, NULL)) {
			gt_fail(error, GT_ERROR_FORMAT,
				"%s includes \"%.80s\", which is not a host name", reach->selection,
				destination->name);
			return NULL;
		}
		if (g_hash_table_contains(seen, destination->name))
			g_ptr_array_remove_index(destinations, i);
		else
			g_hash_table_add(seen, destination->name);
	}
	if (destinations->len)
		return g_steal_pointer(&destinations);
	gt_fail(error, GT_ERROR_GONE, "%s selects no host", reach->selection);
	return NULL;
}
