#include "inspector/collect/collect.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/child.h"
#include "common/base/save.h"
#include "common/base/subprocess_pool.h"
#include "common/base/text.h"
#include "common/freestanding/limits.h"
#include "inspector/model/reader.h"
#include "inspector/model/writer.h"

#define HELLO "{\"type\":\"hello\""
#define END "{\"type\":\"end\""

/*
 * A file of this name marks the directory as incomplete until every host has its own file. No host
 * can have this name.
 */
#define UNFINISHED "(the rest)"

enum {
	KEPT_STDERR_LINES = 3,
	STDERR_LINE_BYTES = 300,
};

struct collector {
	const struct gt_collection *collection;
	GPtrArray *requests;
	GHashTable *by_name;
	unsigned pending;
	GError *failure; /**< A local error, which ends the collection. */
};

/* The request to one host. If `result` is NULL, it is the one command that asks all hosts. */
struct request {
	struct collector *collector;
	struct gt_collect_result *result;
	GString *text; /**< The answer so far, from its hello record on. */
	GPtrArray *stderr_lines;
};

static void result_free(void *data)
{
	struct gt_collect_result *result = data;
	g_free(result->host);
	g_clear_pointer(&result->gaps, g_ptr_array_unref);
	g_free(result);
}

static void drop_text(struct request *request)
{
	if (request->text)
		g_string_free(g_steal_pointer(&request->text), TRUE);
}

static void request_free(void *data)
{
	struct request *request = data;
	drop_text(request);
	g_ptr_array_unref(request->stderr_lines);
	g_free(request);
}

static struct request *add_request(struct collector *collector, struct gt_collect_result *result)
{
	struct request *request = g_new(struct request, 1);
	*request =
		(struct request){ collector, result, NULL, g_ptr_array_new_with_free_func(g_free) };
	g_ptr_array_add(collector->requests, request);
	return request;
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

static void finish_request(struct request *request, const struct gt_snapshot *snapshot)
{
	request->result->is_done = true;
	request->result->is_incomplete = gt_snapshot_is_incomplete(snapshot);
	request->result->gaps = gt_snapshot_gaps(snapshot);
	request->collector->pending--;
	drop_text(request);
}

static const char *remedy_for(const struct request *request, const char *why)
{
	if (GT_MATCHES(why, "*: not found*", "*command not found*", "*[Nn]o such file*",
		       "*executable file not found*"))
		return "install graphtop there, or give its path with --remote";
	if (GT_MATCHES(why, "*Unknown option*", "*use a newer graphtop*"))
		return "install the same version of graphtop there as here";
	if (GT_MATCHES(why, "*deadline*", "*interrupted*"))
		return "see whether the host is up, or collect with a longer --timeout";
	return request->collector->collection->options.transport->remedy;
}

static void give_up(struct request *request, const char *why)
{
	if (!request->result || request->result->is_done)
		return;
	GString *all = g_string_new(why);
	for (unsigned i = 0; i < request->stderr_lines->len; i++)
		g_string_append_printf(all, "%s%s", i ? " | " : ": ",
				       (char *)request->stderr_lines->pdata[i]);
	g_autofree char *text = g_string_free(all, FALSE);
	g_autoptr(gt_snapshot) gap = save_gap(request->collector, request->result->host, text,
					      remedy_for(request, text));
	finish_request(request, gap);
}

static void accept_snapshot(struct request *request)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	FILE *stream = fmemopen(request->text->str, request->text->len, "r");
	bool is_whole = stream && gt_snapshot_read(snapshot, stream, "its answer", NULL, &error);
	g_clear_pointer(&stream, fclose);
	if (!is_whole) {
		give_up(request, error ? error->message : "its answer does not fit in memory");
		return;
	}
	// The host may run a graphtop that does not mask secrets.
	g_autofree char *masked = snapshot->had_secrets ? gt_snapshot_write(snapshot) : NULL;
	save(request->collector, request->result->host, masked ? masked : request->text->str);
	request->result->processes = snapshot->processes->len;
	finish_request(request, snapshot);
}

static void keep_stderr_line(struct request *request, char *line)
{
	if (!*g_strstrip(line))
		return;
	if (request->stderr_lines->len == KEPT_STDERR_LINES)
		g_ptr_array_remove_index(request->stderr_lines, 0);
	// kubectl wraps an error many times over, and the cause comes last.
	size_t length = strlen(line);
	g_ptr_array_add(request->stderr_lines,
			length > STDERR_LINE_BYTES
				? g_strconcat("...", line + length - STDERR_LINE_BYTES, NULL)
				: g_strdup(line));
}

static void take_host_line(struct request *request, bool is_stderr, char *line)
{
	if (request->result->is_done)
		return;
	if (is_stderr) {
		keep_stderr_line(request, line);
		return;
	}
	// Login scripts may print before the hello record, and not always with a newline.
	if (!request->text && !(line = strstr(line, HELLO)))
		return;
	request->text = request->text ? request->text : g_string_new(NULL);
	g_string_append_c(g_string_append(request->text, line), '\n');
	if (request->text->len > GT_MAX_ANSWER_BYTES)
		give_up(request, "its answer is too large");
	else if (g_str_has_prefix(line, END))
		accept_snapshot(request);
}

static void end_host(struct request *request, const char *how)
{
	g_autofree char *why = g_strdup_printf(
		"%s (%s %s)", request->text ? "its snapshot was cut short" : "it gave no snapshot",
		request->collector->collection->options.transport->program, how);
	give_up(request, why);
}

/*
 * Returns the request of the host named by "HOST: " at the start of @p line, or NULL. Moves @p line
 * past that label.
 */
static struct request *request_by_label(const struct collector *collector, char **line)
{
	char *colon = strstr(*line, ": ");
	g_autofree char *name = colon ? g_strndup(*line, (size_t)(colon - *line)) : NULL;
	struct request *request = name ? g_hash_table_lookup(collector->by_name, name) : NULL;
	*line = request ? colon + 2 : *line;
	return request;
}

static void take_line(void *data, bool is_stderr, char *line)
{
	struct request *request = data;
	struct request *host =
		request->result ? request : request_by_label(request->collector, &line);
	if (host) {
		take_host_line(host, is_stderr, line);
	} else if (is_stderr) {
		// clush reports each failure at once: "clush: w3: exited with exit code 255".
		char *rest = strstr(line, ": ");
		rest = rest ? rest + 2 : line;
		if (g_str_has_prefix(line, "clush: ") &&
		    (host = request_by_label(request->collector, &rest)))
			end_host(host, rest);
		else
			keep_stderr_line(request, line);
	}
}

static void take_exit(void *data, int status)
{
	struct request *request = data;
	g_autofree char *how = gt_child_describe_status(status);
	if (request->result) {
		end_host(request, how);
		return;
	}
	gt_each(struct request, host, request->collector->requests)
		if (host != request && !host->result->is_done) {
			if (!host->stderr_lines->len)
				gt_each(char, line, request->stderr_lines)
					keep_stderr_line(host, line);
			end_host(host, how);
		}
}

static void start(struct gt_subprocess_pool *pool, struct request *request,
		  const struct gt_destination *destination)
{
	const struct gt_collection *collection = request->collector->collection;
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	collection->options.transport->command(&collection->options, destination,
					       collection->remote, words);
	g_auto(GStrv) command = g_strv_builder_end(words);
	if (!request->collector->failure)
		gt_transport_start(pool, command, request, &request->collector->failure);
}

static void ask_hosts(struct collector *collector, const GPtrArray *destinations,
		      const GPtrArray *results)
{
	static const struct gt_subprocess_listener listener = { .on_line = take_line,
								.on_exit = take_exit };
	const struct gt_collection *collection = collector->collection;
	const struct gt_transport_options *options = &collection->options;
	g_autoptr(gt_subprocess_pool) pool = gt_subprocess_pool_new(&listener);
	unsigned started = options->transport->asks_all_hosts ? destinations->len : 0;
	if (options->transport->asks_all_hosts)
		start(pool, add_request(collector, NULL), NULL);

	const char *why = NULL;
	while (!why && !collector->failure &&
	       (collector->pending || gt_subprocess_pool_running(pool))) {
		for (; started < destinations->len &&
		       gt_subprocess_pool_running(pool) < options->fanout;
		     started++)
			start(pool, collector->requests->pdata[started],
			      destinations->pdata[started]);
		gt_subprocess_pool_poll(pool);
		if (!collection->on_progress(results, collection->data))
			why = "it had not answered when the collection was interrupted";
		else if (gt_now_ns() > options->deadline_ns)
			why = "it had not answered by the deadline";
	}
	for (unsigned i = 0; why && i < destinations->len; i++)
		give_up(collector->requests->pdata[i],
			i < started ? why : "its turn did not come before the deadline");
}

/* Files from an earlier collection would be read as part of this one, so they are refused. */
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
	g_autoptr(GPtrArray) destinations = gt_transport_list_hosts(&collection->options, error);
	if (!destinations)
		return NULL;
	if (g_mkdir_with_parents(collection->directory, S_IRWXU) != 0) {
		gt_fail(error, GT_ERROR_IO, "cannot make %s: %s", collection->directory,
			g_strerror(errno));
		return NULL;
	}
	g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(result_free);
	g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func(request_free);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	struct collector collector = { collection, requests, by_name, destinations->len, NULL };
	gt_each(struct gt_destination, destination, destinations) {
		struct gt_collect_result *result = g_new(struct gt_collect_result, 1);
		*result = (struct gt_collect_result){ g_strdup(destination->name),
						      .processes = GT_ABSENT };
		g_ptr_array_add(results, result);
		g_hash_table_insert(by_name, result->host, add_request(&collector, result));
	}

	gt_snapshot_free(
		save_gap(&collector, UNFINISHED, "the collection did not finish", "collect again"));
	ask_hosts(&collector, destinations, results);
	if (collector.failure) {
		g_propagate_error(error, collector.failure);
		return NULL;
	}
	g_autofree char *marker = path_of(&collector, UNFINISHED);
	unlink(marker);
	return g_steal_pointer(&results);
}
