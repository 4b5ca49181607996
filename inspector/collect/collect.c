#include "inspector/collect/collect.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/child.h"
#include "common/base/save.h"
#include "common/base/text.h"
#include "common/freestanding/limits.h"
#include "inspector/collect/subprocess_pool.h"
#include "inspector/model/reader.h"
#include "inspector/model/writer.h"

#define HELLO "{\"type\":\"hello\""
#define END "{\"type\":\"end\""

/* It stands in the directory until every host has its file. No host can have this name. */
#define UNFINISHED "(the rest)"

enum {
	KEPT_COMPLAINTS = 3,
	COMPLAINT_BYTES = 300,
};

struct collector {
	const struct gt_collection *collection;
	GPtrArray *visits;
	GHashTable *by_name;
	unsigned unsettled;
	GError *failure; /**< Of our own, which ends the collection. */
};

/* The asking of one host; with no harvest, the one command that asks them all. */
struct visit {
	struct collector *collector;
	struct gt_harvest *harvest;
	GString *text; /**< From its hello on. */
	GPtrArray *complaints;
};

static void harvest_free(void *data)
{
	struct gt_harvest *harvest = data;
	g_free(harvest->host);
	g_clear_pointer(&harvest->gaps, g_ptr_array_unref);
	g_free(harvest);
}

static void drop_text(struct visit *visit)
{
	if (visit->text)
		g_string_free(g_steal_pointer(&visit->text), TRUE);
}

static void visit_free(void *data)
{
	struct visit *visit = data;
	drop_text(visit);
	g_ptr_array_unref(visit->complaints);
	g_free(visit);
}

static struct visit *add_visit(struct collector *collector, struct gt_harvest *harvest)
{
	struct visit *visit = g_new(struct visit, 1);
	*visit = (struct visit){ collector, harvest, NULL, g_ptr_array_new_with_free_func(g_free) };
	g_ptr_array_add(collector->visits, visit);
	return visit;
}

static char *path_of(const struct collector *collector, const char *host)
{
	return g_strdup_printf("%s/%s.jsonl", collector->collection->directory, host);
}

static void save(struct collector *collector, const char *host, const char *text)
{
	g_autofree char *path = path_of(collector, host);
	if (!collector->failure)
		gt_save(path, text, &collector->failure);
}

static struct gt_snapshot *save_gap(struct collector *collector, const char *name, const char *why,
				    const char *remedy)
{
	struct gt_snapshot *snapshot = gt_snapshot_new();
	struct gt_host *host = gt_snapshot_add_host(snapshot);
	host->name = g_strdup(name);
	host->error = g_strdup(why);
	host->remedy = g_strdup(remedy);
	g_autofree char *text = gt_snapshot_write(snapshot);
	save(collector, name, text);
	return snapshot;
}

static void settle(struct visit *visit, const struct gt_snapshot *snapshot)
{
	visit->harvest->is_settled = true;
	visit->harvest->is_incomplete = gt_snapshot_is_incomplete(snapshot);
	visit->harvest->gaps = gt_snapshot_gaps(snapshot);
	visit->collector->unsettled--;
	drop_text(visit);
}

static const char *remedy_for(const struct visit *visit, const char *why)
{
	if (GT_MATCHES(why, "*: not found*", "*command not found*", "*[Nn]o such file*",
		       "*executable file not found*"))
		return "install graphtop there, or give its path with --remote";
	if (GT_MATCHES(why, "*Unknown option*", "*use a newer graphtop*"))
		return "install the same version of graphtop there as here";
	if (GT_MATCHES(why, "*deadline*", "*interrupted*"))
		return "see whether the host is up, or collect with a longer --timeout";
	return visit->collector->collection->reach.launcher->remedy;
}

static void give_up(struct visit *visit, const char *why)
{
	if (!visit->harvest || visit->harvest->is_settled)
		return;
	GString *all = g_string_new(why);
	for (unsigned i = 0; i < visit->complaints->len; i++)
		g_string_append_printf(all, "%s%s", i ? " | " : ": ",
				       (char *)visit->complaints->pdata[i]);
	g_autofree char *text = g_string_free(all, FALSE);
	g_autoptr(gt_snapshot) gap =
		save_gap(visit->collector, visit->harvest->host, text, remedy_for(visit, text));
	settle(visit, gap);
}

static void accept_snapshot(struct visit *visit)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	FILE *stream = fmemopen(visit->text->str, visit->text->len, "r");
	bool is_whole = stream && gt_snapshot_read(snapshot, stream, "its answer", &error);
	g_clear_pointer(&stream, fclose);
	if (!is_whole) {
		give_up(visit, error ? error->message : "its answer does not fit in memory");
		return;
	}
	// The host may run a graphtop that does not mask secrets.
	g_autofree char *masked = snapshot->had_secrets ? gt_snapshot_write(snapshot) : NULL;
	save(visit->collector, visit->harvest->host, masked ? masked : visit->text->str);
	visit->harvest->processes = snapshot->processes->len;
	settle(visit, snapshot);
}

static void note_complaint(struct visit *visit, char *line)
{
	if (!*g_strstrip(line))
		return;
	if (visit->complaints->len == KEPT_COMPLAINTS)
		g_ptr_array_remove_index(visit->complaints, 0);
	// kubectl wraps an error many times over, and the cause comes last.
	size_t length = strlen(line);
	g_ptr_array_add(visit->complaints,
			length > COMPLAINT_BYTES
				? g_strconcat("...", line + length - COMPLAINT_BYTES, NULL)
				: g_strdup(line));
}

static void hear_host(struct visit *visit, bool is_complaint, char *line)
{
	if (visit->harvest->is_settled)
		return;
	if (is_complaint) {
		note_complaint(visit, line);
		return;
	}
	// Login scripts and prologues print before it, not always with a newline.
	if (!visit->text && !(line = strstr(line, HELLO)))
		return;
	visit->text = visit->text ? visit->text : g_string_new(NULL);
	g_string_append_c(g_string_append(visit->text, line), '\n');
	if (visit->text->len > GT_MAX_ANSWER_BYTES)
		give_up(visit, "its answer is too large");
	else if (g_str_has_prefix(line, END))
		accept_snapshot(visit);
}

static void end_host(struct visit *visit, const char *how)
{
	g_autofree char *why = g_strdup_printf(
		"%s (%s %s)", visit->text ? "its snapshot was cut short" : "it gave no snapshot",
		visit->collector->collection->reach.launcher->program, how);
	give_up(visit, why);
}

/* The host that a line starts with, or NULL. Moves @p line past the label. */
static struct visit *labelled(const struct collector *collector, char **line)
{
	char *colon = strstr(*line, ": ");
	g_autofree char *name = colon ? g_strndup(*line, (size_t)(colon - *line)) : NULL;
	struct visit *visit = name ? g_hash_table_lookup(collector->by_name, name) : NULL;
	*line = visit ? colon + 2 : *line;
	return visit;
}

static void hear(void *subject, bool is_complaint, char *line)
{
	struct visit *visit = subject;
	struct visit *host = visit->harvest ? visit : labelled(visit->collector, &line);
	if (host) {
		hear_host(host, is_complaint, line);
	} else if (is_complaint) {
		// clush tells of each failure as it happens: "clush: w3: exited with exit code
		// 255".
		char *rest = strstr(line, ": ");
		rest = rest ? rest + 2 : line;
		if (g_str_has_prefix(line, "clush: ") && (host = labelled(visit->collector, &rest)))
			end_host(host, rest);
		else
			note_complaint(visit, line);
	}
}

static void end(void *subject, int status)
{
	struct visit *visit = subject;
	g_autofree char *how = gt_child_describe_status(status);
	if (visit->harvest) {
		end_host(visit, how);
		return;
	}
	gt_each(struct visit, host, visit->collector->visits)
		if (host != visit && !host->harvest->is_settled) {
			if (!host->complaints->len)
				gt_each(char, complaint, visit->complaints)
					note_complaint(host, complaint);
			end_host(host, how);
		}
}

static void start(struct gt_subprocess_pool *errands, struct visit *visit,
		  const struct gt_destination *destination)
{
	const struct gt_collection *collection = visit->collector->collection;
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	collection->reach.launcher->command(&collection->reach, destination, collection->remote,
					    words);
	g_auto(GStrv) command = g_strv_builder_end(words);
	if (!visit->collector->failure)
		gt_subprocess_pool_start(errands, command, visit, &visit->collector->failure);
}

static void ask_hosts(struct collector *collector, const GPtrArray *destinations,
		      const GPtrArray *harvests)
{
	static const struct gt_subprocess_listener listener = { hear, end };
	const struct gt_collection *collection = collector->collection;
	const struct gt_reach *reach = &collection->reach;
	g_autoptr(gt_subprocess_pool) errands = gt_subprocess_pool_new(&listener);
	unsigned started = reach->launcher->asks_all ? destinations->len : 0;
	if (reach->launcher->asks_all)
		start(errands, add_visit(collector, NULL), NULL);

	const char *why = NULL;
	while (!why && !collector->failure &&
	       (collector->unsettled || gt_subprocess_pool_running(errands))) {
		for (; started < destinations->len &&
		       gt_subprocess_pool_running(errands) < reach->fanout;
		     started++)
			start(errands, collector->visits->pdata[started],
			      destinations->pdata[started]);
		gt_subprocess_pool_attend(errands);
		if (!collection->goes_on(harvests, collection->data))
			why = "it had not answered when the collection was interrupted";
		else if (gt_now_ns() > reach->deadline_ns)
			why = "it had not answered by the deadline";
	}
	for (unsigned i = 0; why && i < destinations->len; i++)
		give_up(collector->visits->pdata[i],
			i < started ? why : "its turn did not come before the deadline");
}

/* Files from another time would be read as part of this one. */
static bool check_directory(const char *path, GError **error)
{
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return true;
	g_autoptr(GDir) directory = g_dir_open(path, 0, error);
	return directory &&
	       (!g_dir_read_name(directory) ||
		gt_fail(error, GT_ERROR_IO, "%s is not empty; name a new directory", path));
}

GPtrArray *gt_collect(const struct gt_collection *collection, GError **error)
{
	if (!check_directory(collection->directory, error))
		return NULL;
	g_autoptr(GPtrArray) destinations = gt_reach_list(&collection->reach, error);
	if (!destinations)
		return NULL;
	if (g_mkdir_with_parents(collection->directory, S_IRWXU) != 0) {
		gt_fail(error, GT_ERROR_IO, "cannot make %s: %s", collection->directory,
			g_strerror(errno));
		return NULL;
	}
	g_autoptr(GPtrArray) harvests = g_ptr_array_new_with_free_func(harvest_free);
	g_autoptr(GPtrArray) visits = g_ptr_array_new_with_free_func(visit_free);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	struct collector collector = { collection, visits, by_name, destinations->len, NULL };
	gt_each(struct gt_destination, destination, destinations) {
		struct gt_harvest *harvest = g_new(struct gt_harvest, 1);
		*harvest =
			(struct gt_harvest){ g_strdup(destination->name), .processes = GT_ABSENT };
		g_ptr_array_add(harvests, harvest);
		g_hash_table_insert(by_name, harvest->host, add_visit(&collector, harvest));
	}

	gt_snapshot_free(
		save_gap(&collector, UNFINISHED, "the collection did not finish", "collect again"));
	ask_hosts(&collector, destinations, harvests);
	if (collector.failure) {
		g_propagate_error(error, collector.failure);
		return NULL;
	}
	g_autofree char *marker = path_of(&collector, UNFINISHED);
	unlink(marker);
	return g_steal_pointer(&harvests);
}
