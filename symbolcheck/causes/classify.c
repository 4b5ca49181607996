#include "symbolcheck/causes/classify.h"

#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/causes/contents.h"
#include "symbolcheck/causes/nearby.h"
#include "symbolcheck/loader/bind.h"
#include "symbolcheck/loader/search.h"

#define UNDECIDED GT_CAUSES

static void decide(struct gt_missing_symbol *missing, enum gt_cause cause,
		   struct gt_loaded_dso *holder)
{
	missing->cause = cause;
	missing->holder = holder;
}

static bool any(const struct gt_classification *classes, enum gt_cause cause)
{
	gt_each(struct gt_missing_symbol, missing, classes->missing)
		if (missing->cause == cause)
			return true;
	return false;
}

static const struct gt_loaded_dso *asker_of(const struct gt_missing_symbol *missing)
{
	return missing->obstacle ? missing->obstacle->needed_by : NULL;
}

static bool is_generated_protobuf(const struct gt_missing_symbol *missing)
{
	return GT_MATCHES(missing->symbol, "*_2eproto*");
}

/*
 * Returns a DSO that exports @p symbol. The core library is preferred, and Python modules are last.
 */
static struct gt_loaded_dso *exporter(const struct gt_simulated_runtime *runtime,
				      const char *symbol)
{
	if (runtime->core && gt_dso_exports(runtime->core->object, symbol))
		return runtime->core;
	struct gt_loaded_dso *found = NULL;
	gt_each(struct gt_loaded_dso, loaded, runtime->process->objects)
		if ((!found || !GT_MATCHES(found->name, "lib*")) &&
		    gt_dso_exports(loaded->object, symbol))
			found = loaded;
	return found;
}

static void by_exact_name(struct gt_classification *classes)
{
	gt_each(struct gt_missing_symbol, missing, classes->missing) {
		struct gt_loaded_dso *holder =
			classes->load ? gt_load_provider(classes->load, missing->symbol) : NULL;
		if (holder && holder != asker_of(missing))
			decide(missing, GT_CAUSE_SYMBOL_VERSION, holder);
		else if (!holder && (holder = exporter(classes->runtime, missing->symbol)))
			decide(missing, GT_CAUSE_NOT_LINKED, holder);
	}
}

static enum gt_cause skew_of(const struct gt_classification *classes,
			     const struct gt_loaded_dso *holder)
{
	return gt_simulated_runtime_owns(classes->runtime, holder) ? GT_CAUSE_RUNTIME_SKEW
								   : GT_CAUSE_DEPENDENCY_SKEW;
}

static enum gt_cause spelling_cause(const struct gt_classification *classes,
				    const struct gt_missing_symbol *missing)
{
	static const enum gt_cause causes[GT_SPELLINGS] = {
		[GT_SPELLING_LIBCXX] = GT_CAUSE_LIBCXX,
		[GT_SPELLING_STRING_ABI] = GT_CAUSE_STRING_ABI,
		[GT_SPELLING_STANDARD] = GT_CAUSE_STANDARD,
		[GT_SPELLING_ABSEIL] = GT_CAUSE_ABSEIL,
	};
	enum gt_spelling spelling =
		gt_name_difference(missing->readable, missing->nearest.readable);
	if (spelling != GT_SPELLING_VERSION)
		return causes[spelling];
	if (gt_name_is_protobuf(missing->symbol))
		return GT_CAUSE_PROTOBUF_SKEW;
	// Status moved into Abseil, so the nearest export may be in Abseil's library.
	return gt_framework_files_of_symbol(missing->symbol) || gt_name_is_abseil(missing->symbol)
		       ? GT_CAUSE_RUNTIME_SKEW
		       : skew_of(classes, missing->nearest.holder);
}

static void by_spelling_in(struct gt_classification *classes, const GPtrArray *objects)
{
	g_autoptr(GPtrArray) symbols = g_ptr_array_new();
	gt_each(struct gt_missing_symbol, missing, classes->missing)
		if (missing->cause == UNDECIDED)
			g_ptr_array_add(symbols, (char *)missing->symbol);
	struct gt_export_index *index = gt_export_index_new(objects, symbols);
	g_ptr_array_add(classes->indexes, index);
	gt_each(struct gt_missing_symbol, missing, classes->missing) {
		struct gt_nearest nearest = { 0 };
		if (missing->cause == UNDECIDED)
			nearest = gt_nearest_export(index, missing->symbol);
		if (nearest.nearness > missing->nearest.nearness)
			missing->nearest = nearest;
		if (nearest.nearness == GT_NEAR_SPELLING)
			decide(missing, spelling_cause(classes, missing), nearest.holder);
	}
}

/* Search the plugin's own dependencies first: the rest of a runtime has ten times the exports. */
static void by_spelling(struct gt_classification *classes)
{
	const struct gt_load *load = classes->load;
	g_autoptr(GPtrArray) rest =
		g_ptr_array_copy(classes->runtime->process->objects, NULL, NULL);
	if (load) {
		by_spelling_in(classes, load->top->dependencies);
		g_ptr_array_extend(rest, load->added, NULL, NULL);
		gt_each(struct gt_loaded_dso, loaded, load->top->dependencies)
			g_ptr_array_remove(rest, loaded);
	}
	by_spelling_in(classes, rest);
}

/* Once the runtime is known to be another version, that explains all of its missing symbols. */
static void by_proven_skew(struct gt_classification *classes)
{
	bool is_declared = classes->plugin && classes->plugin->requirement;
	if (!is_declared && !any(classes, GT_CAUSE_RUNTIME_SKEW))
		return;
	gt_each(struct gt_missing_symbol, missing, classes->missing) {
		bool is_theirs = gt_framework_files_of_symbol(missing->symbol) ||
				 is_generated_protobuf(missing) ||
				 gt_name_is_protobuf(missing->symbol) ||
				 gt_name_is_abseil(missing->symbol);
		if (!is_theirs || (missing->cause != UNDECIDED && !is_declared))
			continue;
		missing->is_inferred = missing->nearest.nearness < GT_NEAR_NAME;
		decide(missing, GT_CAUSE_RUNTIME_SKEW, missing->nearest.holder);
	}
}

static void by_symbol_table(struct gt_classification *classes)
{
	g_autoptr(GHashTable) holders = g_hash_table_new(g_str_hash, g_str_equal);
	gt_each(struct gt_missing_symbol, missing, classes->missing)
		if (missing->cause == UNDECIDED)
			g_hash_table_insert(holders, (char *)missing->symbol, NULL);
	if (!g_hash_table_size(holders))
		return;
	gt_each(struct gt_loaded_dso, loaded, classes->runtime->process->objects)
		if (gt_simulated_runtime_owns(classes->runtime, loaded))
			gt_loaded_dso_find_hidden(loaded, holders);
	if (classes->load)
		gt_each(struct gt_loaded_dso, loaded, classes->load->added)
			if (loaded != classes->load->top)
				gt_loaded_dso_find_hidden(loaded, holders);
	gt_each(struct gt_missing_symbol, missing, classes->missing) {
		struct gt_loaded_dso *holder = g_hash_table_lookup(holders, missing->symbol);
		if (missing->cause == UNDECIDED && holder)
			decide(missing, GT_CAUSE_HIDDEN, holder);
	}
}

static void by_protobuf(struct gt_classification *classes)
{
	const struct gt_simulated_runtime *runtime = classes->runtime;
	struct gt_loaded_dso *library =
		classes->load ? gt_loaded_dso_find_protobuf(classes->load->scope) : NULL;
	library = library ? library : gt_loaded_dso_find_protobuf(runtime->process->objects);
	if (!library && runtime->installation->framework != &gt_tensorflow_files)
		return;
	gt_each(struct gt_missing_symbol, missing, classes->missing) {
		bool is_protobuf = gt_name_is_protobuf(missing->symbol);
		if (missing->cause != UNDECIDED || !is_protobuf)
			continue;
		missing->is_inferred = !library && gt_dso_is_stripped(runtime->core->object);
		decide(missing, missing->is_inferred ? GT_CAUSE_HIDDEN : GT_CAUSE_PROTOBUF_SKEW,
		       library ? library : runtime->core);
	}
}

static bool traits_differ(const struct gt_classification *classes, enum gt_trait trait)
{
	const char *ours = classes->plugin ? classes->plugin->values[trait] : NULL;
	const char *theirs = classes->runtime->fingerprint.values[trait];
	return ours && theirs && !g_str_equal(ours, theirs);
}

/* A symbol with no similar export takes the cause that was found for symbols of its kind. */
static void by_other_symbols(struct gt_classification *classes)
{
	bool string_abi = any(classes, GT_CAUSE_STRING_ABI), libcxx = any(classes, GT_CAUSE_LIBCXX);
	bool standard = any(classes, GT_CAUSE_STANDARD),
	     protobuf = any(classes, GT_CAUSE_PROTOBUF_SKEW);
	bool abseil = any(classes, GT_CAUSE_ABSEIL) || traits_differ(classes, GT_TRAIT_ABSEIL);
	gt_each(struct gt_missing_symbol, missing, classes->missing) {
		if (missing->cause != UNDECIDED)
			continue;
		bool is_near = missing->nearest.nearness == GT_NEAR_NAME;
		if (protobuf && is_generated_protobuf(missing))
			missing->cause = GT_CAUSE_PROTOBUF_SKEW;
		else if (libcxx && strstr(missing->readable, "std::"))
			missing->cause = GT_CAUSE_LIBCXX;
		else if (standard && GT_MATCHES(missing->readable, "absl::*string_view*"))
			missing->cause = GT_CAUSE_STANDARD;
		else if (abseil && gt_name_is_abseil(missing->symbol))
			missing->cause = GT_CAUSE_ABSEIL;
		else if (string_abi && !is_near &&
			 GT_MATCHES(missing->readable, "*string*", "*cxx11*"))
			missing->cause = GT_CAUSE_STRING_ABI;
		missing->is_inferred = missing->cause != UNDECIDED;
	}
}

static void by_vtable(struct gt_classification *classes)
{
	gt_each(struct gt_missing_symbol, missing, classes->missing) {
		if (missing->cause != UNDECIDED || !g_str_has_prefix(missing->symbol, "_ZTI"))
			continue;
		g_autofree char *vtable =
			g_strconcat("_ZTV", missing->symbol + strlen("_ZTI"), NULL);
		struct gt_loaded_dso *holder =
			classes->load ? gt_load_provider(classes->load, vtable) : NULL;
		holder = holder ? holder : exporter(classes->runtime, vtable);
		if (!holder && missing->nearest.holder != asker_of(missing))
			holder = missing->nearest.holder;
		if (holder)
			decide(missing, GT_CAUSE_TYPEINFO, holder);
	}
}

static void look_in(struct gt_classification *classes, const struct gt_rootfs_path *directory)
{
	if (!any(classes, UNDECIDED))
		return;
	const GPtrArray *libraries = gt_nearby_libraries(classes->runtime->process, directory);
	gt_each(struct gt_loaded_dso, library, libraries)
		gt_each(struct gt_missing_symbol, missing, classes->missing)
			if (missing->cause == UNDECIDED &&
			    gt_dso_exports(library->object, missing->symbol))
				decide(missing, GT_CAUSE_NOT_LINKED, library);
}

static void by_disk(struct gt_classification *classes)
{
	const struct gt_installation *installation = classes->runtime->installation;
	if (installation->package)
		look_in(classes, &(struct gt_rootfs_path){ installation->package_root,
							   installation->package });
	if (classes->load) {
		struct gt_loaded_dso *plugin = classes->load->top;
		g_autofree char *origin = g_path_get_dirname(plugin->place.path);
		look_in(classes, &(struct gt_rootfs_path){ plugin->place.root, origin });
		const GArray *places = gt_search_path(classes->runtime->process, plugin);
		for (unsigned i = 0; i < places->len; i++)
			look_in(classes, &g_array_index(places, struct gt_rootfs_path, i));
	}
	look_in(classes, NULL);
}

/* A symbol with a version says which library had it when the plugin was linked. */
static struct gt_loaded_dso *named_library(const struct gt_classification *classes,
					   const struct gt_missing_symbol *missing)
{
	const struct gt_symbol_version *version =
		missing->obstacle ? missing->obstacle->reference->version : NULL;
	return version && version->file ? gt_load_find(classes->load, version->file) : NULL;
}

/* Plugins put their own code in the framework's namespace, so a C++ name alone proves nothing. */
static void by_nearest_export(struct gt_classification *classes)
{
	const struct gt_simulated_runtime *runtime = classes->runtime;
	gt_each(struct gt_missing_symbol, missing, classes->missing) {
		if (missing->cause != UNDECIDED)
			continue;
		struct gt_loaded_dso *holder = named_library(classes, missing);
		holder = holder ? holder : missing->nearest.holder;
		const struct gt_framework_files *framework =
			gt_framework_files_of_symbol(missing->symbol);
		bool is_c_api = !g_str_has_prefix(missing->symbol, "_Z") &&
				((framework && framework == runtime->installation->framework) ||
				 (runtime->installation->is_python &&
				  GT_MATCHES(missing->symbol, "Py*", "_Py*")));
		if (holder && holder != asker_of(missing) &&
		    missing->nearest.nearness != GT_NEAR_LINKAGE)
			decide(missing, skew_of(classes, holder), holder);
		else
			decide(missing, is_c_api ? GT_CAUSE_RUNTIME_SKEW : GT_CAUSE_NOWHERE,
			       holder);
	}
}

static void missing_free(void *data)
{
	g_free(((struct gt_missing_symbol *)data)->readable);
	g_free(data);
}

static void add_missing(struct gt_classification *classes, const char *symbol,
			const struct gt_obstacle *obstacle)
{
	struct gt_missing_symbol missing = { symbol, obstacle, gt_name_readable(symbol),
					     .cause = UNDECIDED };
	g_ptr_array_add(classes->missing, g_memdup2(&missing, sizeof missing));
}

struct gt_classification *gt_classify(const struct gt_simulated_runtime *runtime,
				      const struct gt_load *load,
				      const struct gt_fingerprint *plugin, const char *symbol)
{
	static void (*const steps[])(struct gt_classification *) = {
		by_exact_name,	  by_spelling, by_proven_skew, by_symbol_table,	  by_protobuf,
		by_other_symbols, by_vtable,   by_disk,	       by_nearest_export,
	};
	struct gt_classification *classes = g_new(struct gt_classification, 1);
	*classes = (struct gt_classification){
		runtime,
		load,
		plugin,
		g_ptr_array_new_with_free_func(missing_free),
		.indexes = g_ptr_array_new_with_free_func((GDestroyNotify)gt_export_index_free),
	};
	if (load)
		gt_each(struct gt_obstacle, obstacle, load->missing_symbols)
			add_missing(classes, obstacle->name, obstacle);
	else
		add_missing(classes, symbol, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(steps) && classes->missing->len; i++)
		steps[i](classes);
	return classes;
}

void gt_classification_free(struct gt_classification *classes)
{
	if (!classes)
		return;
	g_ptr_array_unref(classes->missing);
	g_ptr_array_unref(classes->indexes);
	g_free(classes);
}
