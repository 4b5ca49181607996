#include "symbolcheck/causes/culprit.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/framework_files.h"
#include "symbolcheck/causes/known_libraries.h"
#include "symbolcheck/causes/nearest.h"
#include "symbolcheck/loader/search.h"

enum {
	SHORTEST_PREFIX = 4 /**< C libraries put their own prefix before all their names. */
};

static bool has_it(const struct gt_dso *object, const struct gt_obstacle *missing)
{
	return missing->provider ? gt_dso_defines_version(object, missing->name)
				 : gt_dso_provides(object, missing->reference);
}

/* The copies that the loader can reach, in its order, and then those in any package. */
static GPtrArray *copies_of(struct gt_packages *packages, const struct gt_load *load,
			    const struct gt_obstacle *missing, const struct gt_loaded_dso *library)
{
	struct gt_simulated_process *process = load->process;
	const char *name = library->object->soname ? library->object->soname : library->name;
	GPtrArray *copies = gt_search_all_copies(process, missing->needed_by, name);
	if (library->loader && library->loader != missing->needed_by)
		g_ptr_array_extend_and_steal(copies,
					     gt_search_all_copies(process, library->loader, name));
	g_autoptr(GPtrArray) paths = gt_packages_find_library(packages, name);
	gt_each(char, path, paths) {
		g_autoptr(gt_dso) object =
			gt_system_open(process->system, packages->root, path, true, NULL);
		if (object && gt_machine_matches(&object->machine, &process->machine))
			g_ptr_array_add(copies, gt_loaded_dso_new(g_steal_pointer(&object),
								  packages->root, path));
	}
	return copies;
}

static bool find_hidden(struct gt_culprit *culprit, struct gt_packages *packages,
			const struct gt_load *load, const struct gt_obstacle *missing,
			struct gt_loaded_dso *library)
{
	// The C library goes with its loader, so no other copy can stand in.
	if (GT_MATCHES(library->name, "lib[cm].so.6", "ld-linux*") &&
	    library->route != GT_ROUTE_LIBRARY_PATH)
		return false;
	g_autoptr(GPtrArray) copies = copies_of(packages, load, missing, library);
	g_ptr_array_set_size(culprit->in_the_way, 0);
	if (library->route == GT_ROUTE_PRELOAD)
		g_ptr_array_add(culprit->in_the_way, g_strdup(library->place.path));
	for (unsigned i = 0; i < copies->len; i++) {
		const struct gt_loaded_dso *copy = copies->pdata[i];
		if (copy->object != library->object && has_it(copy->object, missing)) {
			culprit->library = library;
			culprit->hidden = g_ptr_array_steal_index(copies, i);
			return true;
		}
		if (copy->route == GT_ROUTE_LIBRARY_PATH)
			g_ptr_array_add(culprit->in_the_way, g_path_get_dirname(copy->place.path));
	}
	return false;
}

/* All that the asker needs, nearest first. */
static GPtrArray *dependencies_of(struct gt_loaded_dso *asker)
{
	GPtrArray *queue = g_ptr_array_copy(asker->dependencies, NULL, NULL);
	gt_each(struct gt_loaded_dso, loaded, queue)
		gt_each(struct gt_loaded_dso, next, loaded->dependencies)
			if (next != asker && !gt_contains(queue, next))
				g_ptr_array_add(queue, next);
	return queue;
}

static struct gt_loaded_dso *by_name(const struct gt_obstacle *missing,
				     const GPtrArray *dependencies)
{
	const struct gt_known_symbol *known = gt_known_symbol_find(missing->name);
	const struct gt_framework_files *framework = gt_framework_files_of_symbol(missing->name);
	gt_each(struct gt_loaded_dso, loaded, dependencies)
		if ((known && g_str_has_prefix(loaded->name, known->library)) ||
		    (framework && gt_framework_files_include(framework, loaded->name)))
			return loaded;
	return NULL;
}

static void by_nearest_export(struct gt_culprit *culprit, const struct gt_obstacle *missing,
			      const GPtrArray *dependencies)
{
	g_autoptr(GPtrArray) symbols = g_ptr_array_new();
	g_ptr_array_add(symbols, (char *)missing->name);
	g_autoptr(gt_export_index) index = gt_export_index_new(dependencies, symbols);
	struct gt_nearest nearest = gt_nearest_export(index, missing->name);
	g_autofree char *readable = gt_name_readable(missing->name);
	culprit->library = nearest.holder;
	culprit->has_other_string_abi =
		nearest.nearness == GT_NEAR_SPELLING &&
		gt_name_difference(readable, nearest.readable) == GT_SPELLING_STRING_ABI;
}

static struct gt_loaded_dso *by_prefix(const struct gt_obstacle *missing)
{
	struct gt_loaded_dso *best = NULL;
	size_t longest = strspn(missing->name, "_") + SHORTEST_PREFIX - 1;
	gt_each(struct gt_loaded_dso, loaded, missing->needed_by->dependencies)
		for (size_t i = gt_dso_symbol_count(loaded->object); i-- > 0;) {
			const char *name = gt_dso_export_at(loaded->object, i);
			while (name && missing->name[longest] &&
			       strncmp(name, missing->name, longest + 1) == 0) {
				longest++;
				best = loaded;
			}
		}
	return best;
}

struct gt_culprit gt_culprit_find(struct gt_packages *packages, struct gt_load *load,
				  const struct gt_obstacle *missing)
{
	struct gt_culprit culprit = { missing->provider,
				      .in_the_way = g_ptr_array_new_with_free_func(g_free) };
	const struct gt_symbol_version *version =
		missing->reference ? missing->reference->version : NULL;
	if (version && version->file)
		culprit.library = gt_load_find(load, version->file);
	if (culprit.library) {
		find_hidden(&culprit, packages, load, missing, culprit.library);
		return culprit;
	}
	g_autoptr(GPtrArray) dependencies = dependencies_of(missing->needed_by);
	gt_each(struct gt_loaded_dso, loaded, dependencies)
		if (find_hidden(&culprit, packages, load, missing, loaded))
			return culprit;
	bool is_cxx = g_str_has_prefix(missing->name, "_Z");
	if (is_cxx)
		by_nearest_export(&culprit, missing, dependencies);
	struct gt_loaded_dso *named = by_name(missing, dependencies);
	if (named && !(culprit.library && gt_framework_files_of_library(culprit.library->name)))
		culprit.library = named;
	if (!culprit.library && !is_cxx &&
	    strlen(missing->name) > strspn(missing->name, "_") + SHORTEST_PREFIX)
		culprit.library = by_prefix(missing);
	return culprit;
}

void gt_culprit_clear(struct gt_culprit *culprit)
{
	gt_loaded_dso_free(culprit->hidden);
	g_ptr_array_unref(culprit->in_the_way);
}
