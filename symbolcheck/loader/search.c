#include "symbolcheck/loader/search.h"

#include <string.h>

#include "common/base/finding.h"
#include "common/base/text.h"

enum {
	MOST_DIRECTORIES = 1024
};

struct search {
	struct gt_simulated_process *process;
	struct gt_obstacle *wanted;
	struct gt_loaded_dso *found;
	enum gt_route route; /**< The one that is being tried. */
	GPtrArray *all;	     /**< If set, the search goes on, and every copy is added here. */
};

static void place_clear(void *place)
{
	g_free(((struct gt_rootfs_path *)place)->path);
}

static bool substitute(GString *path, const char *token, const char *value)
{
	g_autofree char *plain = g_strconcat("$", token, NULL);
	g_autofree char *braced = g_strconcat("${", token, "}", NULL);
	return g_string_replace(path, plain, value, 0) + g_string_replace(path, braced, value, 0);
}

/* $ORIGIN is the real directory of a program, but for a library the one it was found in. */
static struct gt_rootfs_path expand(const struct gt_simulated_process *process,
				    const struct gt_loaded_dso *owner, const char *text,
				    const char *lib)
{
	GString *path = g_string_new(*text ? text : ".");
	const struct gt_rootfs *root = process->system->root;
	if (owner && strchr(text, '$')) {
		g_autofree char *real =
			owner == process->program
				? gt_rootfs_resolve(owner->place.root, owner->place.path)
				: NULL;
		g_autofree char *origin = g_path_get_dirname(real ? real : owner->place.path);
		if (substitute(path, "ORIGIN", origin))
			root = owner->place.root;
	}
	substitute(path, "LIB", lib);
	substitute(path, "PLATFORM", process->interpreter->platform);
	return (struct gt_rootfs_path){ root, g_string_free(path, FALSE) };
}

/* A wheel's search path may lead into another package, which is there once it is installed. */
static void leave_wheel(const struct gt_simulated_process *process, struct gt_rootfs_path *place)
{
	const struct gt_rootfs *system = process->system->root;
	if (!process->site || place->root == system || !place->root->image ||
	    gt_rootfs_test(place->root, place->path, G_FILE_TEST_IS_DIR))
		return;
	g_autofree char *inside = g_canonicalize_filename(place->path, "/");
	g_free(place->path);
	*place = (struct gt_rootfs_path){ system, g_build_filename(process->site, inside, NULL) };
}

static GArray *parse_path(const struct gt_simulated_process *process,
			  const struct gt_loaded_dso *owner, const char *list,
			  const char *separators)
{
	GArray *places = g_array_new(FALSE, FALSE, sizeof(struct gt_rootfs_path));
	g_array_set_clear_func(places, place_clear);
	g_auto(GStrv) entries = g_strsplit_set(list ? list : "", separators, MOST_DIRECTORIES);
	char **libs = process->interpreter->lib_names;
	for (char **entry = entries; *entry; entry++)
		for (char **lib = libs; *lib && (lib == libs || strstr(*entry, "LIB")); lib++) {
			struct gt_rootfs_path place = expand(process, owner, *entry, *lib);
			leave_wheel(process, &place);
			if (gt_rootfs_test(place.root, place.path, G_FILE_TEST_IS_DIR))
				g_array_append_val(places, place);
			else
				g_free(place.path);
		}
	return places;
}

const GArray *gt_search_path(struct gt_simulated_process *process, struct gt_loaded_dso *loaded)
{
	const struct gt_dso *object = loaded->object;
	if (!loaded->search_path)
		loaded->search_path = parse_path(
			process, loaded, object->runpath ? object->runpath : object->rpath, ":");
	return loaded->search_path;
}

/* True if the search ends: a file for another machine is passed over, but a bad one is fatal. */
static bool try_file(struct search *search, const struct gt_rootfs *root, const char *path)
{
	g_autoptr(GError) error = NULL;
	struct gt_dso *object = gt_system_open(search->process->system, root, path, true, &error);
	if (!object) {
		if (g_error_matches(error, GT_ERROR, GT_ERROR_FORMAT) ||
		    strstr(error->message, "a loop of"))
			search->wanted->broken = g_strdup(error->message);
		return search->wanted->broken;
	}
	struct gt_loaded_dso *loaded = gt_loaded_dso_new(object, root, path);
	bool suits = gt_machine_matches(&object->machine, &search->process->machine);
	loaded->route = search->route;
	if (suits && search->all)
		g_ptr_array_add(search->all, loaded);
	else if (suits)
		search->found = loaded;
	else if (!search->wanted->foreign)
		search->wanted->foreign = loaded;
	else
		gt_loaded_dso_free(loaded);
	return search->found;
}

/* Those of @p names that are subdirectories of @p place. Nearly always, there are none. */
static const GPtrArray *subdirectories(struct gt_system *system, const struct gt_rootfs_path *place,
				       const GPtrArray *names)
{
	g_autofree char *key =
		g_strdup_printf("%p %p %s", (void *)names, (void *)place->root, place->path);
	GPtrArray *found = g_hash_table_lookup(system->tuned_directories, key);
	if (found)
		return found;
	found = g_ptr_array_new_with_free_func(g_free);
	gt_each(char, name, names) {
		g_autofree char *path = g_build_filename(place->path, name, NULL);
		if (gt_rootfs_test(place->root, path, G_FILE_TEST_IS_DIR))
			g_ptr_array_add(found, g_steal_pointer(&path));
	}
	g_hash_table_insert(system->tuned_directories, g_steal_pointer(&key), found);
	return found;
}

static void note_undecided(const struct search *search, const struct gt_rootfs *root,
			   const char *path)
{
	if (gt_rootfs_test(root, path, G_FILE_TEST_IS_REGULAR))
		gt_gap_add(search->process->system->gaps, path,
			   "the loader prefers this copy on a processor that suits it, and the "
			   "processor is not known",
			   "Run opcheck on that machine, without --root.");
}

static bool try_directory(struct search *search, const struct gt_rootfs_path *place)
{
	const struct gt_simulated_process *process = search->process;
	const GPtrArray *undecided =
		subdirectories(process->system, place, process->interpreter->undecided);
	const GPtrArray *tuned =
		subdirectories(process->system, place, process->interpreter->tuned);
	gt_each(char, directory, undecided) {
		g_autofree char *path = g_build_filename(directory, search->wanted->name, NULL);
		note_undecided(search, place->root, path);
	}
	for (unsigned i = 0; i <= tuned->len; i++) {
		g_autofree char *path = g_build_filename(
			i < tuned->len ? tuned->pdata[i] : place->path, search->wanted->name, NULL);
		if (try_file(search, place->root, path))
			return true;
	}
	return false;
}

static bool try_directories(struct search *search, enum gt_route route, const GArray *places)
{
	search->route = route;
	for (unsigned i = 0; i < places->len; i++)
		if (try_directory(search, &g_array_index(places, struct gt_rootfs_path, i)))
			return true;
	return false;
}

static bool try_list(struct search *search, enum gt_route route, const char *list)
{
	g_autoptr(GArray) places =
		parse_path(search->process, search->process->program, list, ":;");
	return try_directories(search, route, places);
}

static bool try_rpath(struct search *search, struct gt_loaded_dso *owner)
{
	return owner && owner->object->rpath &&
	       try_directories(search,
			       owner == search->process->program ? GT_ROUTE_PROGRAM_RPATH
								 : GT_ROUTE_RPATH,
			       gt_search_path(search->process, owner));
}

/* musl takes LD_LIBRARY_PATH first, and lets a RUNPATH serve the whole chain as an RPATH does. */
static bool try_own_paths_as_musl(struct search *search)
{
	struct gt_simulated_process *process = search->process;
	if (try_list(search, GT_ROUTE_LIBRARY_PATH,
		     g_environ_getenv(process->environment, "LD_LIBRARY_PATH")))
		return true;
	for (struct gt_loaded_dso *owner = search->wanted->needed_by; owner; owner = owner->loader)
		if (try_directories(search, GT_ROUTE_RPATH, gt_search_path(process, owner)))
			return true;
	return process->program && try_directories(search, GT_ROUTE_PROGRAM_RPATH,
						   gt_search_path(process, process->program));
}

static bool try_own_paths(struct search *search)
{
	if (search->process->interpreter->musl_path)
		return try_own_paths_as_musl(search);
	struct gt_simulated_process *process = search->process;
	struct gt_loaded_dso *asker = search->wanted->needed_by;
	asker = asker ? asker : process->program;
	bool has_runpath = asker && asker->object->runpath;
	for (struct gt_loaded_dso *owner = asker; owner && !has_runpath; owner = owner->loader)
		if (try_rpath(search, owner))
			return true;
	return (!has_runpath && try_rpath(search, process->program)) ||
	       try_list(search, GT_ROUTE_LIBRARY_PATH,
			g_environ_getenv(process->environment, "LD_LIBRARY_PATH")) ||
	       (has_runpath &&
		try_directories(search, GT_ROUTE_RUNPATH, gt_search_path(process, asker)));
}

static bool is_in_default_directory(const char *path)
{
	return GT_MATCHES(path, "/lib/*", "/lib64/*", "/usr/lib/*", "/usr/lib64/*");
}

/* The cached copies that suit the processor, best first. The caller frees the array only. */
static GPtrArray *cached_copies(const struct search *search)
{
	struct gt_system *system = search->process->system;
	const struct gt_interpreter *interpreter = search->process->interpreter;
	const GPtrArray *tuned = gt_system_cached(system, search->wanted->name, true);
	const GPtrArray *plain = gt_system_cached(system, search->wanted->name, false);
	GPtrArray *paths = g_ptr_array_new();
	for (unsigned i = 0; tuned && i < interpreter->tuned->len; i++) {
		g_autofree char *end = g_build_filename("/", interpreter->tuned->pdata[i],
							search->wanted->name, NULL);
		gt_each(char, path, tuned)
			if (g_str_has_suffix(path, end))
				g_ptr_array_add(paths, path);
	}
	if (plain)
		g_ptr_array_extend(paths, (GPtrArray *)plain, NULL, NULL);
	for (unsigned i = 0; tuned && !interpreter->x86_level && i < tuned->len; i++)
		if (!gt_contains(paths, tuned->pdata[i])) {
			note_undecided(search, system->root, tuned->pdata[i]);
			g_ptr_array_add(paths, tuned->pdata[i]);
		}
	return paths;
}

static bool try_system(struct search *search)
{
	if (search->process->interpreter->musl_path)
		return try_list(search, GT_ROUTE_SYSTEM,
				search->process->interpreter->default_path);
	struct gt_system *system = search->process->system;
	const struct gt_loaded_dso *asker = search->wanted->needed_by;
	bool skips_defaults = asker && asker->object->flags_1 & DF_1_NODEFLIB;
	// The loader skips cache entries for other machines, so finding one explains nothing.
	bool had_foreign = search->wanted->foreign;
	g_autoptr(GPtrArray) cached = cached_copies(search);
	search->route = GT_ROUTE_SYSTEM;
	for (unsigned i = 0; i < cached->len; i++)
		if (!(skips_defaults && is_in_default_directory(cached->pdata[i])) &&
		    try_file(search, system->root, cached->pdata[i]))
			return true;
	if (!had_foreign && !system->root->image)
		g_clear_pointer(&search->wanted->foreign, gt_loaded_dso_free);
	return !skips_defaults &&
	       try_list(search, GT_ROUTE_SYSTEM, search->process->interpreter->default_path);
}

static void try_bundles(struct search *search)
{
	const struct gt_simulated_process *process = search->process;
	search->route = GT_ROUTE_NAMED;
	for (const char *const *bundle = process->bundles; bundle && *bundle; bundle++) {
		g_autofree char *path =
			g_build_filename(process->site, *bundle, search->wanted->name, NULL);
		if (try_file(search, process->system->root, path))
			return;
	}
}

struct gt_loaded_dso *gt_search_library(struct gt_simulated_process *process,
					struct gt_obstacle *wanted)
{
	struct search search = { .process = process, .wanted = wanted };
	if (strchr(wanted->name, '/')) {
		struct gt_rootfs_path place = expand(process, wanted->needed_by, wanted->name,
						     process->interpreter->lib_names[0]);
		try_file(&search, place.root, place.path);
		g_free(place.path);
	} else if (!try_own_paths(&search) && !try_system(&search)) {
		try_bundles(&search);
	}
	return search.found;
}

GPtrArray *gt_search_all_copies(struct gt_simulated_process *process,
				struct gt_loaded_dso *needed_by, const char *name)
{
	struct gt_obstacle wanted = { .name = name, .needed_by = needed_by };
	struct search search = { .process = process,
				 .wanted = &wanted,
				 .all = g_ptr_array_new_with_free_func(
					 (GDestroyNotify)gt_loaded_dso_free) };
	if (!try_own_paths(&search))
		try_system(&search);
	gt_loaded_dso_free(wanted.foreign);
	g_free(wanted.broken);
	return search.all;
}
