#include "ui/graphtop/view/kernels.h"

#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/live.h"
#include "inspector/kernels/unloaded.h"
#include "inspector/source/core.h"
#include "ui/graphtop/command.h"
#include "ui/graphtop/runtime_options.h"

enum {
	SNAPSHOT_START_BYTES = 64
};

struct request {
	struct gt_model_options scope;
	char *registry;
	gboolean all, strict, socket_only, json;
};

static void request_clear(struct request *request)
{
	g_free(request->registry);
	g_free(request->scope.device);
	g_free(request->scope.tags);
	g_strfreev(request->scope.signatures);
	g_strfreev(request->scope.fetches);
	g_strfreev(request->scope.feeds);
}

static enum gt_exit print(const struct request *request, const struct gt_view_kernels_input *input)
{
	enum gt_exit status = gt_report_exit(input->report->findings, input->report->is_incomplete,
					     request->strict);
	if (request->json)
		return gt_print_json(gt_view_kernels_json(input), status);
	g_auto(gt_page) page;
	gt_page_init(&page);
	gt_view_kernels(&page, input, request->all);
	return gt_print_text(page.text->str, status);
}

static bool is_process(const char *word)
{
	if (gt_operand_parse_pid(word, &(int64_t){ 0 }) || g_str_equal(word, "-"))
		return true;
	// Opening a FIFO twice would lose its writer.
	g_autoptr(gt_input) input =
		g_file_test(word, G_FILE_TEST_IS_REGULAR) ? gt_input_open(word, NULL) : NULL;
	char start[SNAPSHOT_START_BYTES + 1] = "";
	if (!input ||
	    gt_stream_peek(input->stream, start, SNAPSHOT_START_BYTES) < SNAPSHOT_START_BYTES)
		return false;
	return gt_stream_is_elf(input->stream) || GT_MATCHES(start, "*{*\"type\"*:*\"hello\"*");
}

static enum gt_exit check_process(const struct request *request, char *const *targets)
{
	g_autoptr(GError) error = NULL;
	struct gt_capture_options capture = { .depth = GT_DEPTH_DETAILS,
					      .socket_only = request->socket_only };
	g_autoptr(gt_snapshot) snapshot = gt_operands_load(targets, &capture, &error);
	if (!snapshot)
		return gt_print_error(error);
	g_autoptr(gt_kernel_report) report = gt_kernel_report_of_snapshot(snapshot);
	return print(request, &(struct gt_view_kernels_input){ report, *targets, NULL });
}

static bool has_graph_options(const struct gt_model_options *scope)
{
	return scope->fetches || scope->feeds || scope->signatures || scope->tags ||
	       scope->soft_placement;
}

static enum gt_exit check_model(const struct gt_command *command, const struct request *request,
				struct gt_runtime_options *runtime, const char *path)
{
	// Starting a runtime is slow, so a bad model is refused first.
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_model_file) model = gt_model_file_read(path, request->scope.tags, &error);
	if (!model)
		return gt_print_error(error);
	const struct gt_model_options *scope = &request->scope;
	if (!model->tensorflow && has_graph_options(scope))
		return gt_usage_error(command, "--fetch, --feed, --signature, --tags and "
					       "--soft-placement are for TensorFlow's models");
	if (model->litert && scope->device && !g_str_equal(scope->device, "CPU"))
		return gt_usage_error(
			command, "LiteRT has only the CPU; give a delegate's library to --plugin");
	enum gt_exit status = GT_EXIT_FINE;
	g_autoptr(GHashTable) wanted = gt_model_file_wanted_ops(model);
	g_autoptr(gt_registry) registry =
		request->registry ? gt_registry_load_part(request->registry, wanted, &error)
				  : gt_runtime_options_dump(runtime, command, model,
							    request->scope.device, &status);
	g_autoptr(gt_kernel_report) report =
		registry ? gt_model_file_check(model, registry, &request->scope, &error) : NULL;
	if (!report)
		return error ? gt_print_error(error) : status;
	for (char **plugin = runtime->plugins; request->registry && plugin && *plugin; plugin++)
		gt_kernel_report_note_unloaded_plugin(report, registry, *plugin);
	return print(request, &(struct gt_view_kernels_input){ report, path, registry });
}

static enum gt_exit run(const struct gt_command *command, char **words)
{
	__attribute__((cleanup(request_clear))) struct request request = { 0 };
	struct gt_model_options *scope = &request.scope;
	const GOptionEntry options[] = {
		{ "registry", 0, 0, G_OPTION_ARG_FILENAME, &request.registry,
		  "Check against what `graphtop registry` saved", "FILE" },
		{ "all", 0, 0, G_OPTION_ARG_NONE, &request.all, "List every node", NULL },
		{ "device", 0, 0, G_OPTION_ARG_FILENAME, &scope->device,
		  "Put every node on this device, as GPU:1; or prefer these providers, as CUDA",
		  "DEVICE" },
		{ "soft-placement", 0, 0, G_OPTION_ARG_NONE, &scope->soft_placement,
		  "Let nodes move to another device, as allow_soft_placement does", NULL },
		{ "fetch", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &scope->fetches,
		  "Only what this output needs", "TENSOR" },
		{ "feed", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &scope->feeds,
		  "With --fetch: this is fed, so its inputs are not needed", "TENSOR" },
		{ "signature", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &scope->signatures,
		  "Only what this signature needs", "NAME" },
		{ "tags", 0, 0, G_OPTION_ARG_FILENAME, &scope->tags,
		  "Which graph of a SavedModel (default serve)", "TAG,..." },
		{ "socket-only", 0, 0, G_OPTION_ARG_NONE, &request.socket_only,
		  "Ask a process's socket, and do not read memory", NULL },
		GT_OPTION_STRICT(&request.strict),
		{ 0 },
	};
	g_auto(gt_runtime_options) runtime;
	gt_runtime_options_init(&runtime);
	g_auto(gt_cli) cli = { .tables = { GT_RUNTIME_TABLES(runtime), options } };
	if (!gt_cli_parse(command, words, &cli))
		return cli.status;
	request.json = cli.json;
	bool names_runtime = gt_runtime_options_are_given(&runtime);
	if (g_strv_length(cli.operands) != 1)
		return gt_usage_error(command, "name one model, pid or snapshot");
	if (request.registry && names_runtime)
		return gt_usage_error(command, "--registry takes the place of a runtime; give the "
					       "options for that to `graphtop registry`");
	if (scope->device && !strchr(scope->device, '/'))
		gt_text_replace(&scope->device, g_ascii_strup(scope->device, -1));
	if (!is_process(*cli.operands))
		return check_model(command, &request, &runtime, *cli.operands);
	if (names_runtime || runtime.plugins || request.registry || scope->device ||
	    has_graph_options(scope))
		return gt_usage_error(command, "a process has its own runtime and graphs; write a "
					       "model whose name is a number as ./NAME");
	return check_process(&request, cli.operands);
}

const struct gt_command gt_command_kernels = {
	"kernels", "MODEL | PID", "Show every node's kernel, and what a runtime lacks for a model.",
	run
};
