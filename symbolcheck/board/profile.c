#include "symbolcheck/board/profile.h"

#include <string.h>

#include "common/base/paste.h"
#include "common/base/text.h"
#include "symbolcheck/board/features.h"

static const struct {
	const char *name, *text;
} built_in[] = {
#include <board_profiles.inc>
};

char *gt_board_names(void)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
		g_ptr_array_add(names, (char *)built_in[i].name);
	return gt_text_list(names, names->len);
}

static const char *problem_of(const struct gt_board *board)
{
	const char *processor;
	json_t *model;
	json_object_foreach(board->processors, processor, model)
		if (!json_is_string(model) || !GT_MATCHES(processor, "arm", "aarch64", "x86_64",
							  "i386", "riscv64", "ppc64le", "s390x"))
			return "\"processors\" must map arm, aarch64 or "
			       "x86_64 to the name of a QEMU model";
	if (!json_object_size(board->processors))
		return "\"processors\" is empty";
	if (json_object_get(board->processors, "arm") &&
	    (board->architecture < 4 || board->architecture > 99))
		return "\"architecture\" must be ARM's version, such as 7";
	if (board->page_size < 4096 || board->page_size & (board->page_size - 1))
		return "\"page_size\" must be a power of two, from 4096";
	return NULL;
}

struct gt_board *gt_board_new(json_t *document, const char *source, GError **error)
{
	g_autoptr(gt_board) board = g_new0(struct gt_board, 1);
	board->document = document;
	board->description = board->features = "";
	const char *format = NULL;
	int version = 0;
	json_unpack(document, "{ss si}", "format", &format, "version", &version);
	json_error_t detail;
	const char *problem;
	if (g_strcmp0(format, GT_BOARD_FORMAT) != 0 || !json_object_get(document, "version"))
		problem = "it lacks \"format\": \"" GT_BOARD_FORMAT "\" and a \"version\"";
	else if (version < 1)
		problem = "its \"version\" must be a whole number without quotes, such as 1";
	else if (version > GT_BOARD_VERSION)
		problem = "it is of a newer version than this program reads";
	else if (json_unpack_ex(document, &detail, JSON_STRICT, "{ss si ss s?s so s?i s?s si}",
				"format", &format, "version", &version, "name", &board->name,
				"description", &board->description, "processors",
				&board->processors, "architecture", &board->architecture,
				"features", &board->features, "page_size", &board->page_size))
		problem = detail.text;
	else
		problem = problem_of(board);
	if (problem)
		gt_fail(error, GT_ERROR_FORMAT, "%s is not a good board profile: %s", source,
			problem);
	for (const struct gt_feature *row = gt_a64_features; !problem && row->mask; row++)
		if (row->name && !gt_board_has(board, row->name))
			board->lacking_a64 |= UINT64_C(1) << (row - gt_a64_features);
	return problem ? NULL : g_steal_pointer(&board);
}

struct gt_board *gt_board_open(const char *name, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
		if (g_str_equal(name, built_in[i].name))
			return gt_board_new(json_loads(built_in[i].text, 0, NULL), name, error);
	if (!strpbrk(name, "./") && !g_file_test(name, G_FILE_TEST_EXISTS)) {
		g_autofree char *names = gt_board_names();
		gt_fail(error, GT_ERROR_GONE,
			"there is no board %s; name a profile's file, or one of %s", name, names);
		return NULL;
	}
	json_t *document = gt_paste_read_json(name, error);
	return document ? gt_board_new(document, name, error) : NULL;
}

void gt_board_free(struct gt_board *board)
{
	if (board)
		json_decref(board->document);
	g_free(board);
}

const char *gt_board_cpu(const struct gt_board *board, const struct gt_machine *machine)
{
	const char *processor = gt_machine_emulator(machine);
	bool is_big = machine->byte_order == ELFDATA2MSB && machine->processor != EM_S390;
	return processor && !is_big
		       ? json_string_value(json_object_get(board->processors, processor))
		       : NULL;
}

bool gt_board_has(const struct gt_board *board, const char *feature)
{
	g_auto(GStrv) features = g_strsplit_set(board->features, " ,", -1);
	if (board->architecture >= 8 &&
	    GT_MATCHES(feature, "vfp", "vfpv[34]", "vfpd32", "neon", "idiv[at]"))
		return true;
	return g_strv_contains((const char *const *)features, feature);
}

char *gt_board_compiler_flag(const struct gt_board *board, bool is_64_bit)
{
	const json_t *cpu = json_object_get(board->processors, is_64_bit ? "aarch64" : "arm");
	g_autofree char *model = gt_text_capture(json_string_value(cpu), "^(cortex-\\w+)");
	if (model)
		return g_strconcat("-mcpu=", model,
				   is_64_bit && !gt_board_has(board, "aes") ? "+nocrypto" : "",
				   NULL);
	return g_strdup_printf("-march=armv%d%s", board->architecture,
			       board->architecture >= 7 ? "-a" : "");
}

char *gt_board_platforms(const struct gt_board *board)
{
	static const char *const names[][2] = {
		{ "aarch64", "arm64" },	  { "x86_64", "amd64" },    { "i386", "386" },
		{ "riscv64", "riscv64" }, { "ppc64le", "ppc64le" }, { "s390x", "s390x" },
	};
	GString *platforms = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (json_object_get(board->processors, names[i][0]))
			g_string_append_printf(platforms, "linux/%s ", names[i][1]);
	for (int version = MIN(board->architecture, 8);
	     version >= 5 && json_object_get(board->processors, "arm"); version--)
		g_string_append_printf(platforms, "linux/arm/v%d ", version);
	return g_strchomp(g_string_free(platforms, FALSE));
}
