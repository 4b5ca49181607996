#include "symbolcheck/loader/process.h"

#include <string.h>

#include "common/base/finding.h"
#include "common/base/text.h"
#include "symbolcheck/loader/musl.h"
#include "symbolcheck/loader/search.h"

enum {
	MOST_OBJECTS = 8192
};

static void obstacle_free(void *data)
{
	struct gt_obstacle *obstacle = data;
	g_free(obstacle->broken);
	gt_loaded_dso_free(obstacle->foreign);
	g_free(obstacle);
}

static struct gt_load *load_new(struct gt_simulated_process *process)
{
	struct gt_load *load = g_new0(struct gt_load, 1);
	load->process = process;
	load->added = g_ptr_array_new_with_free_func((GDestroyNotify)gt_loaded_dso_free);
	load->scope = g_ptr_array_new();
	load->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	load->missing_libraries = g_ptr_array_new_with_free_func(obstacle_free);
	load->missing_versions = g_ptr_array_new_with_free_func(obstacle_free);
	load->missing_symbols = g_ptr_array_new_with_free_func(obstacle_free);
	load->assumed = g_ptr_array_new_with_free_func(g_free);
	return load;
}

void gt_load_free(struct gt_load *load)
{
	if (!load)
		return;
	g_ptr_array_unref(load->added);
	g_ptr_array_unref(load->scope);
	g_hash_table_unref(load->names);
	g_ptr_array_unref(load->missing_libraries);
	g_ptr_array_unref(load->missing_versions);
	g_ptr_array_unref(load->missing_symbols);
	g_ptr_array_unref(load->assumed);
	g_free(load);
}

struct gt_loaded_dso *gt_load_find(const struct gt_load *load, const char *name)
{
	gt_each(struct gt_load, earlier, load->process->loads)
		if (g_hash_table_contains(earlier->names, name))
			return g_hash_table_lookup(earlier->names, name);
	return g_hash_table_lookup(load->names, name);
}

static void add_name(struct gt_load *load, const char *name, struct gt_loaded_dso *loaded)
{
	if (name && !gt_load_find(load, name))
		g_hash_table_insert(load->names, g_strdup(name), loaded);
}

/* Returns the DSO that is now loaded. A file is mapped only once, whatever its name. */
static struct gt_loaded_dso *add(struct gt_load *load, struct gt_loaded_dso *owned)
{
	const GPtrArray *lists[] = { load->process->objects, load->added };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		gt_each(struct gt_loaded_dso, known, lists[i])
			if (known->object == owned->object) {
				gt_loaded_dso_free(owned);
				return known;
			}
	g_ptr_array_add(load->added, owned);
	add_name(load, owned->object->soname, owned);
	return owned;
}

/* What the manylinux standard lets a wheel expect of the system. */
static bool is_system_library(const char *name)
{
	return GT_MATCHES(name, "lib[cm].so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0",
			  "libutil.so.1", "libnsl.so.1", "libresolv.so.2", "libanl.so.1",
			  "libmvec.so.1", "libstdc++.so.6", "libgcc_s.so.1", "libatomic.so.1",
			  "libz.so.1", "libexpat.so.1", "ld-linux*.so.?", "ld64.so.?");
}

static struct gt_loaded_dso *need(struct gt_load *load, struct gt_loaded_dso *needed_by,
				  const char *name)
{
	const char *musl = load->process->interpreter->musl_path;
	name = musl && gt_musl_answers_to(name) ? musl : name;
	struct gt_loaded_dso *found = gt_load_find(load, name);
	if (found)
		return found;
	struct gt_obstacle obstacle = { .name = name, .needed_by = needed_by };
	if (load->added->len < MOST_OBJECTS)
		found = gt_search_library(load->process, &obstacle);
	else
		obstacle.broken =
			g_strdup_printf("%s is past the limit of %d libraries", name, MOST_OBJECTS);
	if (found) {
		gt_loaded_dso_free(obstacle.foreign);
		found->loader = needed_by;
		found->route = needed_by ? found->route : GT_ROUTE_PRELOAD;
		found = add(load, found);
		add_name(load, name, found);
		return found;
	}
	struct gt_obstacle *missing = g_memdup2(&obstacle, sizeof obstacle);
	bool is_assumed = load->process->assumes_system && is_system_library(name);
	if (is_assumed)
		gt_text_add_once(load->assumed, name);
	if (is_assumed || !needed_by)
		obstacle_free(missing);
	else
		g_ptr_array_add(load->missing_libraries, missing);
	return NULL;
}

static void append_once(GPtrArray *list, struct gt_loaded_dso *loaded)
{
	if (loaded && !gt_contains(list, loaded))
		g_ptr_array_add(list, loaded);
}

/* Extend @p queue with all that its objects need, breadth first, and put it in the scope. */
static void map_closure(struct gt_load *load, GPtrArray *queue)
{
	gt_each(struct gt_loaded_dso, loaded, queue) {
		if (gt_contains(load->added, loaded))
			gt_each(char, name, loaded->object->needed)
				append_once(loaded->dependencies, need(load, loaded, name));
		gt_each(struct gt_loaded_dso, dependency, loaded->dependencies)
			append_once(queue, dependency);
	}
	g_ptr_array_extend(load->scope, load->process->global, NULL, NULL);
	gt_each(struct gt_loaded_dso, loaded, queue)
		append_once(load->scope, loaded);
}

struct gt_load *gt_simulated_process_dlopen(struct gt_simulated_process *process,
					    struct gt_loaded_dso *owned)
{
	struct gt_load *load = load_new(process);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	g_ptr_array_add(queue, load->top = add(load, owned));
	map_closure(load, queue);
	return load;
}

void gt_simulated_process_keep(struct gt_load *owned, bool is_global)
{
	struct gt_simulated_process *process = owned->process;
	owned->globals_before = process->global->len;
	g_ptr_array_add(process->loads, owned);
	g_ptr_array_extend(process->objects, owned->added, NULL, NULL);
	if (is_global)
		gt_each(struct gt_loaded_dso, loaded, owned->scope)
			append_once(process->global, loaded);
}

void gt_simulated_process_rewind(struct gt_simulated_process *process, unsigned loads)
{
	while (process->loads->len > loads) {
		const struct gt_load *last = process->loads->pdata[process->loads->len - 1];
		g_ptr_array_set_size(process->objects,
				     (int)(process->objects->len - last->added->len));
		g_ptr_array_set_size(process->global, (int)last->globals_before);
		g_ptr_array_remove_index(process->loads, process->loads->len - 1);
	}
}

/* The loader goes on without a preload that it cannot find. */
static void preload(struct gt_load *load, GPtrArray *queue, const char *list)
{
	g_auto(GStrv) names = g_strsplit_set(list ? list : "", " :\t\n", MOST_OBJECTS);
	for (char **name = names; *name; name++)
		if (**name)
			append_once(queue, need(load, NULL, *name));
}

static void note_unmodelled_settings(const struct gt_simulated_process *process)
{
	if (GT_MATCHES(g_environ_getenv(process->environment, "LD_AUDIT"), "?*"))
		gt_gap_add(process->system->gaps, "which libraries the loader takes",
			   "a library in LD_AUDIT can redirect any search or symbol",
			   "Unset LD_AUDIT, or see what --load says.");
	if (GT_MATCHES(g_environ_getenv(process->environment, "GLIBC_TUNABLES"),
		       "*glibc.cpu.hwcap*"))
		gt_gap_add(
			process->system->gaps, "which libraries the loader takes",
			"GLIBC_TUNABLES hides features of the processor, which choose among copies",
			"Unset GLIBC_TUNABLES, or see what --load says.");
}

struct gt_load *gt_simulated_process_start(struct gt_simulated_process *process,
					   struct gt_loaded_dso *owned)
{
	struct gt_load *load = load_new(process);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	if (owned)
		g_ptr_array_add(queue, process->program = load->top = add(load, owned));
	if (owned && owned->object->interpreter) {
		process->interpreter = gt_interpreter_of(process->system, &process->machine,
							 owned->object->interpreter);
		need(load, NULL, owned->object->interpreter);
	}
	note_unmodelled_settings(process);
	g_autofree char *system_wide =
		gt_rootfs_read(process->system->root, "/etc/ld.so.preload", NULL);
	preload(load, queue, g_environ_getenv(process->environment, "LD_PRELOAD"));
	const char *musl = process->interpreter->musl_path;
	preload(load, queue, musl ? NULL : system_wide);
	if (!owned) {
		preload(load, queue, "libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0");
		process->assumes_system = !gt_load_find(load, musl ? musl : "libc.so.6");
	}
	map_closure(load, queue);
	gt_simulated_process_keep(load, true);
	return load;
}

struct gt_simulated_process *gt_simulated_process_new(struct gt_system *system,
						      struct gt_machine machine, char **environment)
{
	struct gt_simulated_process *process = g_new0(struct gt_simulated_process, 1);
	process->system = system;
	process->machine = machine;
	process->interpreter = gt_interpreter_of(system, &machine, NULL);
	process->environment = environment;
	process->loads = g_ptr_array_new_with_free_func((GDestroyNotify)gt_load_free);
	process->objects = g_ptr_array_new();
	process->global = g_ptr_array_new();
	return process;
}

void gt_simulated_process_free(struct gt_simulated_process *process)
{
	if (!process)
		return;
	g_ptr_array_unref(process->loads);
	g_ptr_array_unref(process->objects);
	g_ptr_array_unref(process->global);
	g_free(process->site);
	g_free(process);
}
