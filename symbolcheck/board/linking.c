#include "symbolcheck/board/linking.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/python.h"
#include "symbolcheck/board/libcs.h"
#include "symbolcheck/board/rules.h"
#include "symbolcheck/causes/libc.h"
#include "symbolcheck/causes/libraries.h"
#include "symbolcheck/causes/numpy.h"
#include "symbolcheck/causes/refusals.h"
#include "symbolcheck/causes/undefined.h"
#include "symbolcheck/loader/bind.h"

enum {
	MOST_DIAGNOSES = 32 /**< Each diagnosis reads all the libraries of the image. */
};

/* A finding about a library. It waits until all files are checked, since one may cancel it. */
struct pending {
	enum gt_check check;
	char *name, *path;
	struct gt_finding *finding;
};

struct gt_linking {
	struct gt_board_report *report;
	struct gt_system *system;
	char **environment;
	bool is_whole;
	GPtrArray
		*libc_processes; /**< For each C library in the image, a process with only that. */
	GHashTable *found;	 /**< Names of the libraries that some file can find. */
	GHashTable *at_start;	 /**< Names of the libraries that some program starts with. */
	GHashTable *diagnoses;	 /**< A missing symbol to the id of its cause. */
	GPtrArray *pending_findings;
	GHashTable *packages; /**< The loaded program of each Python to its gt_packages. */
	GHashTable *pythons;  /**< The path of each interpreter to its process, just started. */
};

static void pending_free(void *data)
{
	struct pending *pending = data;
	g_free(pending->name);
	g_free(pending->path);
	gt_finding_free(pending->finding);
	g_free(pending);
}

struct gt_linking *gt_linking_new(struct gt_board_report *report, struct gt_system *system,
				  char **environment, bool is_whole)
{
	struct gt_linking *linking = g_new(struct gt_linking, 1);
	*linking = (struct gt_linking){
		report,
		system,
		environment,
		is_whole,
		gt_libcs_find(system, report->board, environment),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		g_ptr_array_new_with_free_func(pending_free),
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)gt_packages_free),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				      (GDestroyNotify)gt_simulated_process_free),
	};
	return linking;
}

void gt_linking_free(struct gt_linking *linking)
{
	if (!linking)
		return;
	g_ptr_array_unref(linking->libc_processes);
	g_hash_table_unref(linking->found);
	g_hash_table_unref(linking->at_start);
	g_hash_table_unref(linking->diagnoses);
	g_ptr_array_unref(linking->pending_findings);
	g_hash_table_unref(linking->packages);
	g_hash_table_unref(linking->pythons);
	g_free(linking);
}

/* The machine of the image's C library; NULL if it has none that the board can run. */
static const struct gt_machine *usual_machine(const struct gt_linking *linking)
{
	const struct gt_simulated_process *libc_process = gt_at(linking->libc_processes, 0);
	return libc_process ? &libc_process->machine : NULL;
}

static void defer(struct gt_linking *linking, enum gt_check check, const char *name,
		  const char *path, struct gt_finding *finding)
{
	struct pending pending = { check, g_strdup(name), g_strdup(path), finding };
	g_ptr_array_add(linking->pending_findings, g_memdup2(&pending, sizeof pending));
}

static void check_libraries(struct gt_linking *linking, struct gt_load *load, bool is_opened_later)
{
	gt_each(struct gt_loaded_dso, loaded, load->added)
		if (loaded != load->top) {
			if (g_hash_table_add(linking->found, g_strdup(loaded->name)) &&
			    !linking->is_whole)
				gt_board_check_code(linking->report, loaded);
			if (load->process->program && !is_opened_later)
				g_hash_table_add(linking->at_start, g_strdup(loaded->name));
		}
	gt_each(struct gt_obstacle, missing, load->missing_libraries) {
		if (is_opened_later && linking->is_whole && missing->needed_by != load->top)
			continue;
		g_autofree char *path = gt_rootfs_resolve(missing->needed_by->place.root,
							  missing->needed_by->place.path);
		struct gt_finding *finding = gt_load_explain_missing_library(load, missing);
		if (is_opened_later && g_str_equal(finding->id, "library-not-found"))
			defer(linking, GT_CHECK_LIBRARIES, missing->name, path, finding);
		else
			gt_board_report_add(linking->report, GT_CHECK_LIBRARIES,
					    g_str_equal(finding->id, "wrong-libc") ? "libc"
										   : missing->name,
					    path, finding);
	}
}

static void check_versions(struct gt_linking *linking, const struct gt_load *load)
{
	gt_each(struct gt_obstacle, missing, load->missing_versions) {
		g_autofree char *path = gt_rootfs_resolve(missing->needed_by->place.root,
							  missing->needed_by->place.path);
		g_autofree char *family =
			g_strndup(missing->name, strcspn(missing->name, G_CSET_DIGITS));
		gt_board_report_add(linking->report, GT_CHECK_VERSIONS, family, path,
				    gt_load_explain_missing_version(load, missing));
	}
}

/*
 * Whether the program that opens a library may define the symbol. It will not define a versioned
 * one, which belongs to a named library, or one of libatomic's.
 */
static bool program_may_supply(const struct gt_obstacle *missing)
{
	const struct gt_symbol_version *version = missing->reference->version;
	return !(version && version->file) && !g_str_has_prefix(missing->name, "__atomic_");
}

static struct gt_finding *diagnose(struct gt_linking *linking, const struct gt_load *load,
				   const struct gt_obstacle *first)
{
	const char *id = g_hash_table_lookup(linking->diagnoses, first->name);
	if (id || g_hash_table_size(linking->diagnoses) >= MOST_DIAGNOSES)
		return gt_finding_printf(
			id ? id : "symbol-defined-nowhere", GT_SEVERITY_ERROR,
			g_strdup("Check it by itself, with --check, to learn the cause."),
			"%s needs %s, which none of its libraries exports.", first->needed_by->name,
			first->name);
	struct gt_rootfs *root = linking->report->root;
	struct gt_installation installation = { .root = root, .package_root = root };
	const struct gt_simulated_runtime image = { .installation = &installation,
						    .name = "the image",
						    .process = load->process };
	g_autoptr(gt_classification) classes = gt_classify(&image, load, NULL, NULL);
	g_autoptr(GPtrArray) findings = gt_findings_new();
	gt_classification_explain(classes, findings);
	struct gt_finding *finding = g_ptr_array_steal_index(findings, 0);
	g_hash_table_insert(linking->diagnoses, g_strdup(first->name), (char *)finding->id);
	return finding;
}

static void check_symbols(struct gt_linking *linking, struct gt_load *load, bool is_opened_later)
{
	for (unsigned i = load->missing_symbols->len; is_opened_later && i-- > 0;)
		if (program_may_supply(load->missing_symbols->pdata[i]))
			g_ptr_array_remove_index_fast(load->missing_symbols, i);
	const struct gt_obstacle *first = gt_at(load->missing_symbols, 0);
	if (!first)
		return;
	g_autofree char *path =
		gt_rootfs_resolve(first->needed_by->place.root, first->needed_by->place.path);
	struct gt_finding *other_libc = gt_loaded_dso_explain_libc(first->needed_by, load->process);
	if (other_libc) {
		gt_finding_add_evidence(other_libc, "The loader will not find the symbol %s.",
					first->name);
		gt_board_report_add(linking->report, GT_CHECK_LIBRARIES, "libc", path, other_libc);
		return;
	}
	gt_board_report_add(linking->report, GT_CHECK_SYMBOLS,
			    g_str_has_prefix(first->name, "__atomic_") ? "libatomic" : first->name,
			    path, diagnose(linking, load, first));
}

static void check_load(struct gt_linking *linking, struct gt_load *load, bool is_opened_later,
		       bool only_top)
{
	gt_load_bind(load, only_top);
	if (load->missing_libraries->len)
		gt_load_check_versions(load, only_top);
	check_libraries(linking, load, is_opened_later);
	check_versions(linking, load);
	check_symbols(linking, load, is_opened_later);
}

void gt_linking_check_load(struct gt_linking *linking, struct gt_load *load)
{
	if (!load->top)
		return;
	if (!linking->is_whole && gt_board_cpu(linking->report->board, &load->process->machine))
		gt_board_check_code(linking->report, load->top);
	check_load(linking, load, false, false);
}

static struct gt_loaded_dso *copy_of(const struct gt_loaded_dso *file)
{
	return gt_loaded_dso_new(gt_dso_ref(file->object), file->place.root, file->place.path);
}

static void check_program(struct gt_linking *linking, const struct gt_loaded_dso *file)
{
	const struct gt_dso *object = file->object;
	const struct gt_machine *usual = usual_machine(linking);
	if (!gt_rootfs_test(file->place.root, object->interpreter, G_FILE_TEST_IS_REGULAR)) {
		struct gt_finding *finding = gt_finding_printf(
			"interpreter-missing", GT_SEVERITY_ERROR,
			g_strdup_printf(
				"Build it for this image, or install the C library that has %s.",
				object->interpreter),
			"%s is started by %s, which the image lacks. The shell will say \"No such "
			"file or directory\".",
			file->name, object->interpreter);
		if (usual && !gt_machine_matches(usual, &object->machine))
			gt_finding_add_evidence(finding, "It is for %s, and the image for %s.",
						gt_machine_name(&object->machine),
						gt_machine_name(usual));
		const struct gt_simulated_process *libc_process =
			gt_libcs_choose(linking->libc_processes, object);
		struct gt_finding *other_libc =
			libc_process ? gt_loaded_dso_explain_libc(file, libc_process) : NULL;
		if (other_libc) {
			gt_finding_add_evidence(finding, "%s", other_libc->summary);
			gt_text_replace(&finding->advice, g_steal_pointer(&other_libc->advice));
		}
		gt_finding_free(other_libc);
		gt_board_report_add(linking->report, GT_CHECK_LIBRARIES, object->interpreter,
				    file->place.path, finding);
	} else if (GT_MATCHES(object->interpreter, "*/ld-uClibc*", "/system/*")) {
		gt_gap_add(linking->report->gaps, "the libraries and symbols of some programs",
			   "they use neither glibc nor musl, whose loaders are modelled",
			   "Try them with --run and --smoke.");
	} else {
		g_autoptr(gt_simulated_process) process = gt_simulated_process_new(
			linking->system, object->machine, linking->environment);
		check_load(linking, gt_simulated_process_start(process, copy_of(file)), false,
			   linking->is_whole);
	}
}

static void check_tls(struct gt_linking *linking, struct gt_load *load)
{
	struct gt_finding *finding = gt_load_explain_static_tls(load);
	if (!finding)
		return;
	g_autoptr(GPtrArray) holders = gt_load_static_tls(load);
	const struct gt_loaded_dso *holder = holders->pdata[0];
	const char *soname = load->top->object->soname;
	if (linking->is_whole && gt_loaded_dso_is_system_library(load->top)) {
		finding->severity = GT_SEVERITY_NOTE;
		gt_finding_add_evidence(finding, "That is only if it is opened with dlopen().");
	}
	defer(linking, GT_CHECK_TLS, holder == load->top && soname ? soname : holder->name,
	      load->top->place.path, finding);
}

static void check_numpy(struct gt_linking *linking, const struct gt_load *load)
{
	const struct gt_loaded_dso *python = load->process->program;
	if (!python)
		return;
	struct gt_packages *packages = g_hash_table_lookup(linking->packages, python);
	if (!packages) {
		packages = gt_packages_new(python->place.root, python->place.path, NULL,
					   linking->environment,
					   gt_machine_emulator(&load->process->machine));
		g_hash_table_insert(linking->packages, (void *)python, packages);
	}
	const GPtrArray *gaps = linking->system->gaps;
	unsigned known = gaps->len;
	struct gt_finding *finding = gt_load_explain_numpy_1(packages, load, linking->is_whole);
	for (const struct gt_gap *gap; (gap = gt_at(gaps, known)); known++)
		gt_gap_add(linking->report->gaps, gap->what, gap->why, gap->remedy);
	if (finding)
		gt_board_report_add(linking->report, GT_CHECK_LIBRARIES, "numpy",
				    load->top->place.path, finding);
}

static void check_refusal(struct gt_linking *linking, const struct gt_load *load)
{
	struct gt_finding *finding = gt_load_explain_refusal(load);
	if (!finding)
		return;
	finding->severity = GT_SEVERITY_WARNING;
	gt_finding_add_evidence(finding, "That is if %s is opened with dlopen().", load->top->name);
	const char *soname = load->top->object->soname;
	defer(linking, GT_CHECK_LIBRARIES, soname ? soname : load->top->name, load->top->place.path,
	      finding);
}

static void explain_no_libc(struct gt_linking *linking, const struct gt_loaded_dso *file)
{
	const struct gt_machine *usual = usual_machine(linking), *own = &file->object->machine;
	if (!usual) {
		gt_gap_add(linking->report->gaps, "what the libraries need",
			   "the image has neither glibc nor musl for this board",
			   "Give the whole root file system.");
		return;
	}
	struct gt_finding *finding = gt_loaded_dso_explain_foreign(file, usual);
	if (gt_machine_has_same_processor(usual, own))
		finding->id = "float-abi";
	gt_board_report_add(linking->report, GT_CHECK_PROCESSOR, gt_machine_name(own),
			    file->place.path, finding);
}

/* An extension is opened by its Python, whose RPATH and libraries it may rely on. */
static struct gt_simulated_process *host_of(struct gt_linking *linking,
					    const struct gt_loaded_dso *file,
					    struct gt_simulated_process *libc_process)
{
	const struct gt_rootfs *root = linking->system->root;
	g_autofree char *python =
		file->place.root == root ? gt_python_env_of_file(root, file->place.path) : NULL;
	g_autoptr(gt_dso) program =
		python ? gt_system_open(linking->system, root, python, true, NULL) : NULL;
	if (!program || !gt_machine_matches(&program->machine, &file->object->machine))
		return libc_process;
	struct gt_simulated_process *process = g_hash_table_lookup(linking->pythons, python);
	if (!process) {
		process = gt_simulated_process_new(linking->system, program->machine,
						   linking->environment);
		gt_simulated_process_start(process,
					   gt_loaded_dso_new(gt_dso_ref(program), root, python));
		g_hash_table_insert(linking->pythons, g_steal_pointer(&python), process);
	}
	return process;
}

/* musl has most of glibc's functions, so such a library may load, and fail only later. */
static void check_libc(struct gt_linking *linking, const struct gt_load *load)
{
	struct gt_finding *finding = gt_load_succeeds(load)
					     ? gt_loaded_dso_explain_libc(load->top, load->process)
					     : NULL;
	if (!finding)
		return;
	finding->severity = GT_SEVERITY_WARNING;
	gt_finding_add_evidence(finding,
				"It loads, but the two differ in the layout of some structures.");
	gt_board_report_add(linking->report, GT_CHECK_LIBRARIES, "libc", load->top->place.path,
			    finding);
}

void gt_linking_check(struct gt_linking *linking, const struct gt_loaded_dso *file)
{
	// The C library can be run, so it has an interpreter too.
	if (file->object->interpreter && (file->object->is_program || !strstr(file->name, ".so"))) {
		check_program(linking, file);
		return;
	}
	if (file->object->is_program || !file->object->is_dynamic)
		return;
	struct gt_simulated_process *libc_process =
		gt_libcs_choose(linking->libc_processes, file->object);
	if (!libc_process) {
		explain_no_libc(linking, file);
		return;
	}
	g_autoptr(gt_load) load =
		gt_simulated_process_dlopen(host_of(linking, file, libc_process), copy_of(file));
	check_load(linking, load, true, linking->is_whole);
	check_libc(linking, load);
	check_tls(linking, load);
	check_numpy(linking, load);
	check_refusal(linking, load);
}

void gt_linking_finish(struct gt_linking *linking, const GPtrArray *paths)
{
	g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
	gt_each(char, path, paths)
		g_hash_table_insert(places, (char *)gt_text_basename(path), path);
	gt_each(struct pending, pending, linking->pending_findings) {
		if (g_hash_table_contains(pending->check == GT_CHECK_TLS ? linking->at_start
									 : linking->found,
					  pending->name))
			continue;
		const char *place = g_str_equal(pending->finding->id, "library-not-found")
					    ? g_hash_table_lookup(places, pending->name)
					    : NULL;
		if (place) {
			pending->finding->severity = GT_SEVERITY_WARNING;
			gt_finding_add_evidence(pending->finding,
						"It works only if its host loads %s first.", place);
		}
		gt_board_report_add(linking->report, pending->check, pending->name, pending->path,
				    g_steal_pointer(&pending->finding));
	}
}
