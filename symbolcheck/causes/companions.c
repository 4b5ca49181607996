#include "symbolcheck/causes/companions.h"

#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/causes/known_libraries.h"
#include "symbolcheck/loader/bind.h"

enum {
	MOST_COMPANIONS = 64,
	DEEPEST_COMPANION = 8,
};

struct opener {
	struct gt_simulated_process *process;
	struct gt_packages *packages;
	struct gt_package_tree *tree;
	const GPtrArray *literals;
	GHashTable *tried; /**< Paths. */
};

static struct gt_load *open_bound(struct gt_simulated_process *process, struct gt_dso *object,
				  const struct gt_rootfs *root, const char *path)
{
	struct gt_load *load = gt_simulated_process_dlopen(
		process, gt_loaded_dso_new(gt_dso_ref(object), root, path));
	gt_load_bind(load, false);
	return load;
}

/* ONNX Runtime's own code opens this with RTLD_GLOBAL, before any provider. */
static bool is_opened_by_native_code(const char *name)
{
	return g_str_equal(name, "libonnxruntime_providers_shared.so");
}

static bool is_named(const struct opener *opener, const char *name)
{
	if (!opener->literals)
		return gt_package_tree_need_of(opener->tree, name) != GT_NEED_NEVER;
	gt_each(struct gt_mention, mention, opener->literals)
		if (gt_python_literal_names(mention->text, name))
			return true;
	return false;
}

static struct gt_rootfs_path supplier_of_library(const struct opener *opener,
						 const struct gt_load *load)
{
	gt_each(struct gt_obstacle, missing, load->missing_libraries) {
		if (missing->broken || gt_library_is_driver(missing->name))
			continue;
		const char *own = gt_package_tree_find(opener->tree, missing->name);
		if (own &&
		    (is_opened_by_native_code(missing->name) || is_named(opener, missing->name)))
			return (struct gt_rootfs_path){ opener->tree->root, g_strdup(own) };
		// ONNX Runtime names CUDA's libraries too, but only the user can have it load them.
		if (own || gt_framework_files_of_library(load->top->name) ||
		    !is_named(opener, missing->name))
			continue;
		g_autoptr(GPtrArray) paths =
			gt_packages_find_library(opener->packages, missing->name);
		if (paths->len)
			return (struct gt_rootfs_path){ opener->packages->root,
							g_strdup(paths->pdata[0]) };
	}
	return (struct gt_rootfs_path){ 0 };
}

static bool is_loaded(const struct gt_simulated_process *process, const struct gt_dso *object)
{
	gt_each(struct gt_loaded_dso, loaded, process->objects)
		if (loaded->object == object)
			return true;
	return false;
}

static struct gt_rootfs_path supplier_of_symbol(const struct opener *opener,
						const struct gt_load *load)
{
	const struct gt_obstacle *missing = load->missing_symbols->pdata[0];
	struct gt_package_tree *tree = opener->tree;
	gt_each(char, path, gt_package_tree_native_files(tree)) {
		g_autoptr(gt_dso) object =
			gt_system_open(opener->process->system, tree->root, path, true, NULL);
		const char *name = gt_text_basename(path);
		if (object && gt_dso_provides(object, missing->reference) &&
		    (is_opened_by_native_code(name) ||
		     (gt_package_tree_need_of(tree, load->top->name) != GT_NEED_NEVER &&
		      gt_package_tree_opens_globally(
			      tree, is_loaded(opener->process, object) ? NULL : name))))
			return (struct gt_rootfs_path){ tree->root, g_strdup(path) };
	}
	return (struct gt_rootfs_path){ 0 };
}

static struct gt_load *open_after_suppliers(struct opener *opener, struct gt_load *load,
					    unsigned depth)
{
	while (!gt_load_succeeds(load) && !load->missing_versions->len &&
	       depth < DEEPEST_COMPANION && g_hash_table_size(opener->tried) < MOST_COMPANIONS) {
		bool is_global = load->missing_symbols->len;
		struct gt_rootfs_path place = is_global ? supplier_of_symbol(opener, load)
							: supplier_of_library(opener, load);
		g_autofree char *path = place.path;
		g_autoptr(gt_dso) object =
			path ? gt_system_open(opener->process->system, place.root, path, true, NULL)
			     : NULL;
		if (!object || !gt_machine_matches(&object->machine, &opener->process->machine) ||
		    !g_hash_table_add(opener->tried, g_strdup_printf("%d%s", is_global, path)))
			break;
		g_autoptr(gt_load) failed = load;
		struct gt_load *first = open_after_suppliers(
			opener, open_bound(opener->process, object, place.root, path), depth + 1);
		if (!gt_load_succeeds(first))
			return first;
		gt_simulated_process_keep(first, is_global);
		load = open_bound(opener->process, failed->top->object, failed->top->place.root,
				  failed->top->place.path);
	}
	return load;
}

struct gt_load *gt_companions_open(struct gt_simulated_process *process,
				   struct gt_packages *packages, const struct gt_loaded_dso *file,
				   const GPtrArray *literals)
{
	struct gt_load *load =
		open_bound(process, file->object, file->place.root, file->place.path);
	g_autofree char *directory =
		gt_load_succeeds(load) ? NULL
				       : gt_package_tree_around(file->place.root, file->place.path);
	if (!directory)
		return load;
	g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct opener opener = { process, packages,
				 gt_packages_tree(packages, file->place.root, directory), literals,
				 tried };
	return open_after_suppliers(&opener, load, 0);
}

static char *find_in_cuda_wheels(const struct gt_packages *packages, const char *glob)
{
	gt_each(char, site, packages->sites) {
		g_autofree char *vendor = g_build_filename(site, "nvidia", NULL);
		g_autoptr(GPtrArray) folders = gt_rootfs_list(packages->root, vendor, "*");
		g_ptr_array_add(folders, g_build_filename(site, "cusparselt", NULL));
		gt_each(char, folder, folders) {
			g_autofree char *lib = g_build_filename(folder, "lib", NULL);
			g_autoptr(GPtrArray) found = gt_rootfs_list(packages->root, lib, glob);
			if (found->len)
				return g_strdup(found->pdata[0]);
		}
	}
	return NULL;
}

/* Opens each library that a pattern in @p code names, in that order. False if it names none. */
static bool preload_cuda(struct gt_simulated_process *process, const struct gt_packages *packages,
			 const char *code)
{
	bool names_any = false;
	struct gt_python_source *source = gt_python_source_parse(code);
	for (unsigned i = 0; i < source->mentions->len; i++) {
		const char *glob = g_array_index(source->mentions, struct gt_mention, i).text;
		if (!GT_MATCHES(glob, "lib*.so.[*]*"))
			continue;
		names_any = true;
		g_autofree char *path = find_in_cuda_wheels(packages, glob);
		g_autoptr(gt_dso) object =
			path ? gt_system_open(process->system, packages->root, path, true, NULL)
			     : NULL;
		g_autoptr(gt_load) load =
			object ? open_bound(process, object, packages->root, path) : NULL;
		if (load && !gt_load_succeeds(load))
			break;
		if (load)
			gt_simulated_process_keep(g_steal_pointer(&load), false);
	}
	gt_python_source_free(source);
	return names_any;
}

static bool has_mapped(const struct gt_simulated_process *process, const char *piece)
{
	gt_each(struct gt_loaded_dso, loaded, process->objects) {
		g_autofree char *path = g_canonicalize_filename(loaded->place.path, NULL);
		if (piece && strstr(path, piece))
			return true;
	}
	return false;
}

/*
 * PyTorch opens the libraries of CUDA's wheels by their paths if its first library fails. Since 2.6
 * it also opens some or all of them after a success, if it finds CUDA's runtime in its own memory
 * map. Which ones, and in what order, changes with each release, so that is read from its code.
 */
static void preload_after_success(struct gt_simulated_process *process,
				  const struct gt_packages *packages, const char *code)
{
	const char *start = strstr(code, "\"/proc/self/maps\""),
		   *end = start ? strstr(start, "except Exception") : NULL;
	g_autofree char *part = end ? g_strndup(start, (size_t)(end - start)) : NULL;
	g_autofree char *sign = gt_text_capture(part, "\"([^\"]+)\" not in ");
	if (has_mapped(process, sign) && !preload_cuda(process, packages, part))
		preload_cuda(process, packages, code);
}

struct gt_load *gt_companions_start(struct gt_simulated_process *process,
				    struct gt_packages *packages,
				    const struct gt_installation *installation,
				    const struct gt_installation_library *library, GError **error)
{
	const struct gt_rootfs *root = installation->package_root;
	g_autoptr(gt_dso) object =
		gt_system_open(process->system, root, library->path, true, error);
	if (!object)
		return NULL;
	bool is_first_of_torch = installation->framework == &gt_pytorch_files &&
				 installation->is_python && library->is_global;
	g_autofree char *path =
		is_first_of_torch ? g_build_filename(installation->package, "__init__.py", NULL)
				  : NULL;
	g_autofree char *code = path ? gt_rootfs_read(root, path, NULL) : NULL;
	struct gt_load *load = open_bound(process, object, root, library->path);
	if (code && !gt_load_succeeds(load)) {
		gt_load_free(load);
		preload_cuda(process, packages, code);
		g_clear_pointer(&code, g_free);
		load = open_bound(process, object, root, library->path);
	}
	gt_simulated_process_keep(load, library->is_global);
	if (code)
		preload_after_success(process, packages, code);
	return load;
}
