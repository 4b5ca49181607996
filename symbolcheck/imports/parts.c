#include "symbolcheck/imports/parts.h"

#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/causes/known_libraries.h"

enum {
	MOST_FINDINGS = 8, /**< For one package. The files after those are only listed. */
	NAMES_SHOWN = 6,
};

struct parts {
	struct gt_importer *importer;
	const struct gt_python_module *package;
	bool is_framework; /**< It has thousands of sources, and loads its back ends only on demand.
			    */
	bool is_shell;	   /**< Importing the package loads none of its native code. */
	GPtrArray *findings;
	GPtrArray *optional_files, *optional_libraries;
};

/* The module that the file is, or NULL if it is a plain library. */
static const struct gt_python_module *module_of(const struct parts *parts, const char *path)
{
	g_autofree char *inner = gt_module_name_under(parts->package->tree->path, path);
	g_autofree char *name = inner ? g_strjoin(".", parts->package->name, inner, NULL) : NULL;
	const struct gt_python_module *module =
		name ? gt_finder_find(parts->importer->finder, name) : NULL;
	if (!module || g_strcmp0(module->path, path) != 0)
		return NULL;
	if (GT_MATCHES(path, "*.cpython-*.so", "*.abi3.so"))
		return module;
	g_autoptr(gt_dso) object = gt_system_open(parts->importer->process->system,
						  parts->package->tree->root, path, true, NULL);
	g_autofree char *entry = g_strconcat("PyInit_", strrchr(name, '.') + 1, NULL);
	return object && gt_dso_exports(object, entry) ? module : NULL;
}

static bool lacks_cuda_wheel(const struct gt_import_failure *failure)
{
	gt_each(struct gt_obstacle, missing, failure->load->missing_libraries)
		if (!gt_library_is_driver(missing->name) && !gt_library_wheel_family(missing->name))
			return false;
	return true;
}

static const struct gt_passed_failure *passed_of(const struct gt_importer *importer,
						 const struct gt_import_failure *failure)
{
	for (unsigned i = 0; i < importer->passed->len; i++)
		if (g_array_index(importer->passed, struct gt_passed_failure, i).failure == failure)
			return &g_array_index(importer->passed, struct gt_passed_failure, i);
	return NULL;
}

/* A note is for a part that needs software which nothing here asks for. */
static enum gt_severity severity_of(const struct parts *parts,
				    const struct gt_import_failure *failure, bool is_module,
				    enum gt_need need)
{
	bool is_own = gt_framework_files_of_library(gt_text_basename(failure->path));
	if (failure->is_external && is_module && need == GT_NEED_ALWAYS)
		return parts->is_shell ? GT_SEVERITY_ERROR : GT_SEVERITY_WARNING;
	if (failure->is_external)
		return passed_of(parts->importer, failure) || (is_own && lacks_cuda_wheel(failure))
			       ? GT_SEVERITY_WARNING
			       : GT_SEVERITY_NOTE;
	return need <= GT_NEED_CONDITIONAL || (failure->is_for_framework && need != GT_NEED_NEVER)
		       ? GT_SEVERITY_ERROR
		       : GT_SEVERITY_WARNING;
}

static void add_finding(struct parts *parts, struct gt_import_failure *failure,
			enum gt_severity severity)
{
	if (parts->findings->len >= MOST_FINDINGS &&
	    (severity != GT_SEVERITY_ERROR || gt_findings_have(parts->findings, severity)))
		return;
	struct gt_finding *finding =
		gt_import_failure_explain(failure, parts->importer->packages, severity);
	gt_each(struct gt_finding, known, parts->findings)
		if (g_str_equal(known->id, finding->id) &&
		    g_str_equal(known->advice, finding->advice) && known->severity <= severity) {
			gt_finding_free(finding);
			return;
		}
	g_ptr_array_add(parts->findings, finding);
}

static void add_optional(struct parts *parts, const struct gt_import_failure *failure)
{
	gt_text_add_once(parts->optional_files, gt_text_basename(failure->path));
	gt_each(struct gt_obstacle, missing, failure->load->missing_libraries)
		gt_text_add_once(parts->optional_libraries, missing->name);
}

static void report(struct parts *parts, struct gt_import_failure *failure, const char *path,
		   bool is_module)
{
	if (gt_import_failure_lacks_only_driver(failure)) {
		add_optional(parts, failure);
		return;
	}
	const char *name = gt_text_basename(path);
	const struct gt_passed_failure *passed = passed_of(parts->importer, failure);
	bool is_back_end = failure->is_external && parts->is_framework;
	enum gt_need need = passed	  ? passed->need
			    : is_back_end ? GT_NEED_LATER
					  : gt_package_tree_need_of(parts->package->tree, name);
	// Nothing shows how such a library is loaded, or what its host supplies.
	if (!is_module && need == GT_NEED_NEVER && !gt_framework_files_of_library(name))
		return;
	// A package may hold an extension for another NumPy, which its native code picks or not.
	if (failure->may_be_late && need == GT_NEED_NEVER && !parts->is_shell)
		return;
	if (passed && need == GT_NEED_CONDITIONAL)
		gt_gap_add(parts->importer->batch->gaps, path,
			   "it does not load, and it is imported under a condition", "Use --load.");
	enum gt_severity severity = severity_of(parts, failure, is_module, need);
	if (severity == GT_SEVERITY_NOTE)
		add_optional(parts, failure);
	else
		add_finding(parts, failure, severity);
}

static struct gt_import_failure *try_file(const struct parts *parts, const char *path,
					  const struct gt_python_module *module)
{
	struct gt_importer *importer = parts->importer;
	if (module && module->kind == GT_MODULE_FOR_OTHER_PYTHON)
		return gt_importer_import(importer, module->name);
	bool was_tried = g_hash_table_contains(importer->files, path);
	struct gt_import_failure *failure = gt_importer_open(importer, parts->package->tree, path);
	if (!failure || !module || was_tried || failure->may_be_late)
		return failure;
	// The packages around it may load what it needs.
	gt_importer_forget(importer, path);
	gt_importer_import(importer, module->parent->name);
	return gt_importer_open(importer, parts->package->tree, path);
}

static void add_note(const struct parts *parts)
{
	g_autofree char *files = gt_text_list(parts->optional_files, NAMES_SHOWN);
	g_autofree char *libraries = gt_text_list(parts->optional_libraries, NAMES_SHOWN);
	struct gt_finding *note = gt_finding_printf(
		"optional-library", GT_SEVERITY_NOTE,
		g_strdup("Install them only if you use those parts."),
		"Parts that %s loads only on demand need libraries that are not installed: %s.",
		parts->package->name, libraries);
	gt_finding_add_evidence(note, "The parts are %s.", files);
	g_ptr_array_add(parts->findings, note);
}

void gt_parts_check(struct gt_importer *importer, const struct gt_python_module *package,
		    GPtrArray *findings, GPtrArray *failing)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) libraries = g_ptr_array_new_with_free_func(g_free);
	struct parts parts = { importer,
			       package,
			       gt_framework_files_of_package(package->name),
			       !g_hash_table_contains(importer->working, package->tree),
			       findings,
			       files,
			       libraries };
	importer->trusts_all_code = !parts.is_framework;
	// Extensions come first, as they bring in the plain libraries with their own search paths.
	for (int is_module = true;
	     is_module >= false &&
	     (is_module || g_hash_table_contains(importer->working, package->tree) ||
	      g_hash_table_contains(importer->literals, package->tree));
	     is_module--)
		gt_each(char, path, gt_package_tree_native_files(package->tree)) {
			const struct gt_python_module *module = module_of(&parts, path);
			if (!!module != is_module ||
			    !gt_rootfs_test(package->tree->root, path, G_FILE_TEST_EXISTS) ||
			    (!module && GT_MATCHES(path, "*.cpython-*.so")))
				continue;
			struct gt_import_failure *failure = try_file(&parts, path, module);
			if (!failure)
				continue;
			g_ptr_array_add(failing, g_strdup(path));
			report(&parts, failure, path, is_module);
		}
	if (files->len)
		add_note(&parts);
}
