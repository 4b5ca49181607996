/* An ELF file: its dynamic data, a load of it, and the checks of its contents and code. */
#include "symbolcheck/board/rules.h"
#include "symbolcheck/causes/contents.h"
#include "symbolcheck/causes/hazards.h"
#include "symbolcheck/causes/nearest.h"
#include "symbolcheck/loader/bind.h"
#include "tests/fuzz/fuzz.h"

static void check_symbols(struct gt_load *load)
{
	struct gt_dso *object = load->top->object;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GHashTable) hidden = g_hash_table_new(g_str_hash, g_str_equal);
	const GArray *references = gt_dso_imports(object)->references;
	for (unsigned i = 0; i < references->len; i++) {
		char *name = (char *)g_array_index(references, struct gt_reference, i).name;
		g_ptr_array_add(names, name);
		g_hash_table_insert(hidden, name, NULL);
	}
	gt_loaded_dso_find_hidden(load->top, hidden);
	gt_dso_symbol_containing(object, "protobuf");
	gt_dso_defines_version(object, "V1");
	g_autoptr(gt_export_index) index = gt_export_index_new(load->added, names);
	gt_each(char, name, names)
		gt_nearest_export(index, name);
}

static void check_for_board(const struct gt_loaded_dso *file, struct gt_rootfs *root)
{
	const char *name = file->object->machine.processor == EM_ARM ? "rpi-zero" : "rpi4";
	g_autoptr(gt_board) board = gt_board_open(name, NULL);
	g_autoptr(gt_board_report) report = gt_board_report_new(board, root);
	gt_board_check_code(report, file);
	gt_board_report_conclude(report);
}

bool fuzz(struct input input)
{
	GError *error = NULL;
	struct gt_dso *object = gt_dso_open(input_as_file(input), "input", &error);
	if (!accepted(object, &error))
		return false;

	// Nothing is in this root, so the names in the input lead to no file.
	struct gt_rootfs root = { .image = "image", .directory = "/dev/null" };
	g_autoptr(gt_system) system = gt_system_new(&root);
	char *environment[] = { NULL };
	g_autoptr(gt_simulated_process) process =
		gt_simulated_process_new(system, object->machine, environment);
	g_autoptr(gt_load) load =
		gt_simulated_process_dlopen(process, gt_loaded_dso_new(object, &root, "/input.so"));
	gt_load_check_versions(load, false);
	gt_load_bind(load, false);
	g_ptr_array_unref(gt_load_static_tls(load));
	check_symbols(load);

	g_autoptr(GPtrArray) findings = gt_findings_new();
	gt_findings_add(findings, gt_hazard_duplicate_proto(load));
	check_for_board(load->top, &root);
	return true;
}
