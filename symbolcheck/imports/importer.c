#include "symbolcheck/imports/importer.h"

#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/causes/absent.h"
#include "symbolcheck/causes/companions.h"
#include "symbolcheck/causes/installed.h"
#include "symbolcheck/causes/libraries.h"
#include "symbolcheck/causes/numpy.h"
#include "symbolcheck/causes/origin.h"
#include "symbolcheck/imports/not_found.h"
#include "symbolcheck/loader/bind.h"

enum {
	MOST_FUNCTIONS = 64,
	DEEPEST_IMPORT = 1000, /**< Python's own limit on recursion. */
};

struct gt_importer *gt_importer_new(struct gt_batch *batch, struct gt_packages *packages,
				    struct gt_finder *finder, struct gt_simulated_process *process)
{
	struct gt_importer importer = {
		batch,
		packages,
		finder,
		process,
		process->loads->len,
		g_ptr_array_new_with_free_func((GDestroyNotify)gt_import_failure_free),
		g_array_new(FALSE, FALSE, sizeof(struct gt_passed_failure)),
		g_hash_table_new(NULL, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		g_hash_table_new(NULL, NULL),
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		0,
		false,
	};
	return g_memdup2(&importer, sizeof importer);
}

void gt_importer_free(struct gt_importer *importer)
{
	g_ptr_array_unref(importer->failures);
	g_array_unref(importer->passed);
	g_hash_table_unref(importer->modules);
	g_hash_table_unref(importer->files);
	g_hash_table_unref(importer->working);
	g_hash_table_unref(importer->literals);
	gt_simulated_process_rewind(importer->process, importer->loads_at_start);
	g_free(importer);
}

/* Takes ownership of @p finding. With neither that nor a load that fails, there is no failure. */
static struct gt_import_failure *fail(struct gt_importer *importer, const char *path,
				      struct gt_load *load, struct gt_finding *finding)
{
	if (!finding && (!load || gt_load_succeeds(load)))
		return NULL;
	struct gt_import_failure *failure = g_new0(struct gt_import_failure, 1);
	failure->path = g_strdup(path);
	failure->load = load;
	failure->finding = finding;
	failure->is_external = load && gt_absent_is_external(load);
	failure->may_be_late = finding && g_str_equal(finding->id, GT_NUMPY_ABI);
	g_ptr_array_add(importer->failures, failure);
	return failure;
}

static struct gt_import_failure *judge(struct gt_importer *importer, const char *path,
				       struct gt_load *load)
{
	struct gt_finding *finding = NULL;
	if (gt_load_succeeds(load)) {
		finding = gt_installed_explain(importer->packages, load);
		finding = finding ? finding : gt_load_explain_numpy(importer->packages, load);
	}
	return fail(importer, path, load, finding);
}

static struct gt_import_failure *fail_unusable(struct gt_importer *importer, const char *path,
					       const GError *error)
{
	struct gt_finding *finding =
		gt_finding_printf("library-unusable", GT_SEVERITY_ERROR,
				  g_strdup("Replace it with a good build."), "%s.", error->message);
	return fail(importer, path, NULL,
		    gt_origin_advise_replacing(importer->packages, path, finding));
}

static GPtrArray *literals_of(struct gt_importer *importer, struct gt_package_tree *tree)
{
	GPtrArray *literals = g_hash_table_lookup(importer->literals, tree);
	if (!literals)
		g_hash_table_insert(importer->literals, tree, literals = g_ptr_array_new());
	return literals;
}

static const struct gt_framework_files *missing_framework(const struct gt_load *load)
{
	const struct gt_framework_files *framework = NULL;
	gt_each(struct gt_obstacle, missing, load->missing_libraries)
		framework = framework ? framework : gt_framework_files_of_library(missing->name);
	return framework;
}

static struct gt_import_failure *open_library(struct gt_importer *importer,
					      struct gt_package_tree *tree,
					      const struct gt_loaded_dso *file)
{
	const GPtrArray *literals = importer->trusts_all_code ? NULL : literals_of(importer, tree);
	struct gt_load *load =
		gt_companions_open(importer->process, importer->packages, file, literals);
	// A framework's plugin has no path to its libraries, and is made to be loaded after it.
	const struct gt_framework_files *framework = missing_framework(load);
	if (framework) {
		gt_load_free(load);
		struct gt_import_failure *failure = gt_importer_import(importer, framework->module);
		if (failure)
			return failure;
		load = gt_companions_open(importer->process, importer->packages, file, literals);
	}
	struct gt_import_failure *failure = judge(importer, file->place.path, load);
	if (!failure || failure->may_be_late)
		gt_simulated_process_keep(load, false);
	else
		failure->owns_load = true;
	if (failure)
		failure->is_for_framework = gt_plugin_framework(file->object);
	return failure;
}

static struct gt_import_failure *open_file(struct gt_importer *importer,
					   struct gt_package_tree *tree, const char *path)
{
	const struct gt_rootfs *root = importer->packages->root;
	g_autoptr(GError) error = NULL;
	g_autoptr(gt_dso) object = gt_plugin_open(
		importer->process->system, &(struct gt_rootfs_path){ root, (char *)path }, &error);
	if (!object)
		return fail_unusable(importer, path, error);

	struct gt_loaded_dso *file = gt_loaded_dso_new(gt_dso_ref(object), root, path);
	struct gt_import_failure *failure;
	const struct gt_machine *machine = &importer->process->machine;
	if (gt_machine_matches(&object->machine, machine)) {
		failure = open_library(importer, tree, file);
	} else {
		failure = fail(
			importer, path, NULL,
			gt_origin_advise_replacing(importer->packages, path,
						   gt_loaded_dso_explain_foreign(file, machine)));
	}
	gt_loaded_dso_free(file);
	return failure;
}

struct gt_import_failure *gt_importer_open(struct gt_importer *importer,
					   struct gt_package_tree *tree, const char *path)
{
	void *failure = NULL;
	if (g_hash_table_lookup_extended(importer->files, path, NULL, &failure))
		return failure;
	failure = open_file(importer, tree, path);
	g_hash_table_insert(importer->files, g_strdup(path), failure);
	if (!failure)
		g_hash_table_add(importer->working, tree);
	return failure;
}

void gt_importer_forget(struct gt_importer *importer, const char *path)
{
	g_hash_table_remove(importer->files, path);
}

/* A framework loads its first libraries in ways of its own, which its table describes. */
static struct gt_import_failure *start_framework(struct gt_importer *importer,
						 const struct gt_python_module *module)
{
	bool is_framework = !module->parent && gt_framework_files_of_package(module->name);
	struct gt_batch *batch = importer->batch;
	g_autoptr(gt_installation) installation =
		is_framework && module->directories->len
			? gt_installation_find(batch->root, module->directories->pdata[0],
					       batch->settings, NULL, NULL)
			: NULL;
	for (unsigned i = 0;
	     installation && installation->is_python && i < installation->libraries->len; i++) {
		const struct gt_installation_library *library = installation->libraries->pdata[i];
		g_autoptr(GError) error = NULL;
		struct gt_load *load = gt_companions_start(importer->process, importer->packages,
							   installation, library, &error);
		struct gt_import_failure *failure =
			load ? judge(importer, library->path, load)
			     : fail_unusable(importer, library->path, error);
		g_hash_table_insert(importer->files, g_strdup(library->path), failure);
		if (failure)
			return failure;
		g_hash_table_add(importer->working, module->tree);
	}
	return NULL;
}

/* Returns @p failure if it stops the module, and else notes it. */
static struct gt_import_failure *pass(struct gt_importer *importer,
				      const struct gt_python_module *module,
				      struct gt_import_failure *failure, enum gt_need need)
{
	// A condition may well ask for an optional library, but not whether a file is broken.
	if (!failure || need == GT_NEED_ALWAYS ||
	    (need == GT_NEED_CONDITIONAL && !failure->is_external && failure->load))
		return failure;
	struct gt_passed_failure passed = { failure, need, module->tree };
	g_array_append_val(importer->passed, passed);
	return NULL;
}

/* The string may be no more than a name in a list, so the failure of its file stops nothing. */
static void follow_literal(struct gt_importer *importer, const struct gt_python_module *module,
			   const struct gt_mention *mention)
{
	g_ptr_array_add(literals_of(importer, module->tree), (void *)mention);
	if (mention->need < GT_NEED_LATER)
		gt_each(char, path, gt_package_tree_native_files(module->tree))
			if (gt_python_literal_names(mention->text, gt_text_basename(path)))
				gt_importer_open(importer, module->tree, path);
}

static char *absolute_name(const struct gt_python_module *module, const char *text)
{
	size_t dots = strspn(text, ".");
	if (!dots)
		return g_strdup(text);
	const struct gt_python_module *base = module->directories->len ? module : module->parent;
	for (size_t i = 1; base && i < dots; i++)
		base = base->parent;
	return base ? g_strconcat(base->name, text[dots] ? "." : "", text + dots, NULL) : NULL;
}

static bool have_same_top(const char *a, const char *b)
{
	size_t length = strcspn(a, ".");
	return length == strcspn(b, ".") && strncmp(a, b, length) == 0;
}

static struct gt_import_failure *follow_import(struct gt_importer *importer,
					       const struct gt_python_module *module,
					       const struct gt_mention *mention)
{
	g_autofree char *name =
		mention->need < GT_NEED_LATER ? absolute_name(module, mention->text) : NULL;
	// A condition on another package mostly asks whether that is there, or wanted.
	if (!name || !gt_module_name_is_valid(name) ||
	    (mention->need == GT_NEED_CONDITIONAL && !have_same_top(name, module->name)))
		return NULL;
	struct gt_import_failure *failure = gt_importer_import(importer, name);
	const struct gt_python_module *target = gt_finder_find(importer->finder, name);
	if (!failure && target->kind == GT_MODULE_ABSENT && mention->need == GT_NEED_ALWAYS &&
	    mention->kind == GT_MENTION_MODULE)
		failure = fail(importer, name, NULL,
			       gt_not_found_explain_import(importer->packages, module, target));
	return pass(importer, module, failure, mention->need);
}

static struct gt_import_failure *run_source(struct gt_importer *importer,
					    const struct gt_python_module *module)
{
	const struct gt_python_source *source = gt_package_tree_source(module->tree, module->path);
	if (!source)
		gt_gap_add(importer->batch->gaps, module->path,
			   "it could not be read, so what it imports is not known",
			   "Check as a user who may read it, or use --load.");
	for (unsigned i = 0; source && i < source->mentions->len; i++) {
		const struct gt_mention *mention =
			&g_array_index(source->mentions, struct gt_mention, i);
		struct gt_import_failure *failure = NULL;
		if (mention->kind != GT_MENTION_LIBRARY)
			failure = follow_import(importer, module, mention);
		else if (!module->is_alone)
			follow_literal(importer, module, mention);
		if (failure)
			return failure;
	}
	return NULL;
}

/*
 * Whether the statement is at the top level, or in a function that the modules of @p tree call from
 * there. Functions are matched by name alone. @p seen holds those that were looked for already.
 */
static bool runs_at_import(struct gt_importer *importer, struct gt_package_tree *tree,
			   const struct gt_mention *mention, GHashTable *seen)
{
	if (!mention->function)
		return mention->need <= GT_NEED_CONDITIONAL;
	if (g_hash_table_size(seen) >= MOST_FUNCTIONS ||
	    !g_hash_table_add(seen, g_strdup(mention->function)))
		return false;
	bool runs = false;
	g_autoptr(GList) modules = g_hash_table_get_keys(importer->modules);
	for (const GList *item = modules; item && !runs; item = item->next) {
		const struct gt_python_module *module = item->data;
		g_autofree char *text = module->tree == tree && module->kind == GT_MODULE_SOURCE
						? gt_rootfs_read(tree->root, module->path, NULL)
						: NULL;
		if (!text || !strstr(text, mention->function))
			continue;
		struct gt_python_source *source =
			gt_python_source_find_calls(text, mention->function);
		for (unsigned i = 0; i < source->mentions->len && !runs; i++) {
			const struct gt_mention *call =
				&g_array_index(source->mentions, struct gt_mention, i);
			runs = call->kind == GT_MENTION_CALL &&
			       runs_at_import(importer, tree, call, seen);
		}
		gt_python_source_free(source);
	}
	return runs;
}

/*
 * Many packages load their native code in a function that they call at once, or swallow the error
 * of a framework's plugin. If none of the files that a package names can load, it cannot work.
 */
static struct gt_import_failure *require_some_file(struct gt_importer *importer,
						   struct gt_package_tree *tree)
{
	const GPtrArray *literals = g_hash_table_lookup(importer->literals, tree);
	struct gt_import_failure *first = NULL;
	g_autoptr(GHashTable) called = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (unsigned i = 0; literals && i < literals->len; i++) {
		const struct gt_mention *mention = literals->pdata[i];
		gt_each(char, path, gt_package_tree_native_files(tree)) {
			if (g_hash_table_contains(importer->working, tree))
				return NULL;
			struct gt_import_failure *failure =
				gt_python_literal_names(mention->text, gt_text_basename(path))
					? gt_importer_open(importer, tree, path)
					: NULL;
			if (!first && failure && !gt_import_failure_lacks_only_driver(failure) &&
			    ((failure->is_for_framework &&
			      !(mention->function && failure->is_external)) ||
			     runs_at_import(importer, tree, mention, called)))
				first = failure;
		}
	}
	if (!first || g_hash_table_contains(importer->working, tree))
		return NULL;
	first->may_be_late = true;
	return first;
}

static struct gt_import_failure *run_module(struct gt_importer *importer,
					    const struct gt_python_module *module)
{
	if (module->kind == GT_MODULE_EXTENSION)
		return gt_importer_open(importer, module->tree, module->path);
	if (module->kind == GT_MODULE_FOR_OTHER_PYTHON)
		return fail(importer, module->path, NULL,
			    gt_not_found_explain_tag(importer->packages, module));
	if (module->kind != GT_MODULE_SOURCE)
		return NULL;
	struct gt_import_failure *failure = start_framework(importer, module);
	failure = failure ? failure : run_source(importer, module);
	bool is_outermost =
		!module->is_alone && (!module->parent || module->parent->tree != module->tree);
	return failure || !is_outermost ? failure : require_some_file(importer, module->tree);
}

static struct gt_import_failure *import_module(struct gt_importer *importer,
					       const struct gt_python_module *module)
{
	void *failure = module->parent ? import_module(importer, module->parent) : NULL;
	if (failure || g_hash_table_lookup_extended(importer->modules, module, NULL, &failure))
		return failure;
	if (importer->depth == DEEPEST_IMPORT) {
		gt_gap_add(importer->batch->gaps, "some modules",
			   "imports are nested more than 1,000 deep", "Use --load.");
		return NULL;
	}
	g_hash_table_insert(importer->modules, (void *)module, NULL);
	importer->depth++;
	failure = run_module(importer, module);
	importer->depth--;
	g_hash_table_insert(importer->modules, (void *)module, failure);
	return failure;
}

struct gt_import_failure *gt_importer_import(struct gt_importer *importer, const char *name)
{
	return import_module(importer, gt_finder_find(importer->finder, name));
}
