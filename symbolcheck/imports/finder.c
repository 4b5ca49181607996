#include "symbolcheck/imports/finder.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/python.h"

enum {
	LONGEST_NAME = 1024
};

struct gt_finder {
	struct gt_packages *packages;
	GPtrArray *path;      /**< Like sys.path. */
	GHashTable *modules;  /**< By name. */
	GHashTable *listings; /**< A directory to a table from stems to the paths that have them. */
};

static void module_free(void *data)
{
	struct gt_python_module *module = data;
	g_free(module->name);
	g_free(module->path);
	g_ptr_array_unref(module->directories);
	g_free(module);
}

/* `pip install -e` may leave a script with a table from package names to their directories. */
static void add_editable_installs(struct gt_finder *finder, const char *site)
{
	g_autoptr(GPtrArray) scripts =
		gt_rootfs_list(finder->packages->root, site, "__editable__*_finder.py");
	gt_each(char, script, scripts) {
		g_autofree char *text = gt_rootfs_read(finder->packages->root, script, NULL);
		g_autofree char *table = gt_text_capture(text, "^MAPPING[^={\\n]*= \\{(.*)\\}");
		g_auto(GStrv) pieces = g_strsplit(table ? table : "", "'", -1);
		for (char **piece = pieces; *piece; piece++) {
			g_autofree char *directory = g_path_get_dirname(*piece);
			if (**piece == '/')
				gt_text_add_once(finder->path, directory);
		}
	}
}

struct gt_finder *gt_finder_new(struct gt_packages *packages)
{
	struct gt_finder *finder = g_new(struct gt_finder, 1);
	*finder = (struct gt_finder){
		packages,
		g_ptr_array_new_with_free_func(g_free),
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, module_free),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				      (GDestroyNotify)g_hash_table_unref),
	};
	char *standard = packages->python
				 ? gt_python_env_standard_library(packages->root, packages->python)
				 : NULL;
	if (standard) {
		g_ptr_array_add(finder->path, standard);
		g_ptr_array_add(finder->path, g_build_filename(standard, "lib-dynload", NULL));
	}
	gt_each(char, site, packages->sites)
		gt_text_add_once(finder->path, site);
	gt_each(char, site, packages->sites)
		add_editable_installs(finder, site);
	return finder;
}

void gt_finder_free(struct gt_finder *finder)
{
	if (!finder)
		return;
	g_ptr_array_unref(finder->path);
	g_hash_table_unref(finder->modules);
	g_hash_table_unref(finder->listings);
	g_free(finder);
}

static const GPtrArray *entries_called(struct gt_finder *finder, const char *directory,
				       const char *stem)
{
	GHashTable *listing = g_hash_table_lookup(finder->listings, directory);
	if (listing)
		return g_hash_table_lookup(listing, stem);
	listing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					(GDestroyNotify)g_ptr_array_unref);
	g_hash_table_insert(finder->listings, g_strdup(directory), listing);
	g_autofree char *place = gt_rootfs_locate(finder->packages->root, directory);
	g_autoptr(GDir) entries = place ? g_dir_open(place, 0, NULL) : NULL;
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *key = g_strndup(name, strcspn(name, "."));
		GPtrArray *names = g_hash_table_lookup(listing, key);
		if (!names)
			g_hash_table_insert(listing, g_steal_pointer(&key),
					    names = g_ptr_array_new_with_free_func(g_free));
		g_ptr_array_add(names, g_strdup(name));
	}
	return g_hash_table_lookup(listing, stem);
}

/* Python tries the suffixes in the order of these ranks, the highest first. */
enum rank {
	UNFIT,
	OTHER_PYTHON,
	SOURCE,
	UNTAGGED,
	STABLE_ABI,
	OWN_TAG,
};

static enum rank rank_of(const struct gt_packages *packages, const char *suffix)
{
	if (g_str_equal(suffix, ".py"))
		return SOURCE;
	if (g_str_equal(suffix, ".so"))
		return UNTAGGED;
	if (g_str_equal(suffix, ".abi3.so"))
		return STABLE_ABI;
	if (!GT_MATCHES(suffix, ".cpython-[0-9]*.so"))
		return UNFIT;
	const char *version = packages->python_version;
	g_autofree char *tag =
		version ? g_strdup_printf(".cpython-%c%s[!0-9]*", *version, version + 2) : NULL;
	return !tag || GT_MATCHES(suffix, tag) ? OWN_TAG : OTHER_PYTHON;
}

/* Returns whether the search ends here. */
static bool take_file(struct gt_finder *finder, struct gt_python_module *module,
		      const char *directory, const char *stem)
{
	const GPtrArray *names = entries_called(finder, directory, stem);
	enum rank best = UNFIT;
	for (unsigned i = 0; names && i < names->len; i++) {
		enum rank rank = rank_of(finder->packages, (char *)names->pdata[i] + strlen(stem));
		if (rank <= best)
			continue;
		best = rank;
		gt_text_replace(&module->path, g_build_filename(directory, names->pdata[i], NULL));
		module->kind = rank == SOURCE	      ? GT_MODULE_SOURCE
			       : rank == OTHER_PYTHON ? GT_MODULE_FOR_OTHER_PYTHON
						      : GT_MODULE_EXTENSION;
	}
	return best >= SOURCE;
}

static bool has_entry(struct gt_finder *finder, const char *directory, const char *name)
{
	const GPtrArray *names = entries_called(finder, directory, name);
	return names &&
	       g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, NULL);
}

static void locate(struct gt_finder *finder, struct gt_python_module *module, const GPtrArray *path,
		   const char *stem)
{
	gt_each(char, directory, path) {
		g_autofree char *inside = has_entry(finder, directory, stem)
						  ? g_build_filename(directory, stem, NULL)
						  : NULL;
		bool is_package = inside && take_file(finder, module, inside, "__init__");
		if (is_package || take_file(finder, module, directory, stem)) {
			g_ptr_array_set_size(module->directories, 0);
			const struct gt_python_module *parent = module->parent;
			bool is_inner = parent && parent->tree && !parent->is_alone;
			module->tree = is_inner ? parent->tree
						: gt_packages_tree(finder->packages,
								   finder->packages->root,
								   is_package ? inside : directory);
			module->is_alone = !is_inner && !is_package;
			if (is_package)
				g_ptr_array_add(module->directories, g_steal_pointer(&inside));
			return;
		}
		if (inside && gt_rootfs_test(finder->packages->root, inside, G_FILE_TEST_IS_DIR))
			g_ptr_array_add(module->directories, g_steal_pointer(&inside));
	}
	module->tree = module->parent ? module->parent->tree : NULL;
	if (module->directories->len)
		module->kind = GT_MODULE_NAMESPACE;
}

const struct gt_python_module *gt_finder_find(struct gt_finder *finder, const char *name)
{
	struct gt_python_module *module = g_hash_table_lookup(finder->modules, name);
	if (module)
		return module;
	module = g_new0(struct gt_python_module, 1);
	module->name = g_strdup(name);
	module->directories = g_ptr_array_new_with_free_func(g_free);
	g_hash_table_insert(finder->modules, module->name, module);
	const char *dot = strrchr(name, '.');
	g_autofree char *parent = dot ? g_strndup(name, (size_t)(dot - name)) : NULL;
	module->parent = parent ? gt_finder_find(finder, parent) : NULL;
	locate(finder, module, parent ? module->parent->directories : finder->path,
	       dot ? dot + 1 : name);
	return module;
}

bool gt_module_name_is_valid(const char *name)
{
	bool is_start = true;
	for (const char *at = name; *at; is_start = *at++ == '.')
		if (at - name >= LONGEST_NAME ||
		    (*at == '.' || g_ascii_isdigit(*at)
			     ? is_start
			     : !g_ascii_isalpha(*at) && *at != '_' && !(*at & 0x80)))
			return false;
	return !is_start;
}

char *gt_module_name_under(const char *top, const char *path)
{
	const char *relative = path + strlen(top) + 1, *file = gt_text_basename(path);
	g_autofree char *name = g_strndup(relative, (size_t)(file - relative) + strcspn(file, "."));
	return !strchr(name, '.') && gt_module_name_is_valid(g_strdelimit(name, "/", '.'))
		       ? g_steal_pointer(&name)
		       : NULL;
}

/* A namespace such as `google` runs nothing, so the first real package on the way is taken. */
static void add_outermost(struct gt_finder *finder, GPtrArray *names, const char *site,
			  const char *path)
{
	g_autofree char *name = gt_module_name_under(site, path);
	const struct gt_python_module *outermost = NULL;
	for (const struct gt_python_module *module = name ? gt_finder_find(finder, name) : NULL;
	     module; module = module->parent)
		if (module->path &&
		    (module->directories->len ||
		     !GT_MATCHES(gt_text_basename(module->path), "lib*.so", "*.py") ||
		     GT_MATCHES(module->path, "*.cpython-*", "*.abi3.so")))
			outermost = module;
	if (outermost)
		gt_text_add_once(names, outermost->name);
}

static int by_name(const void *a, const void *b)
{
	return g_ascii_strcasecmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *gt_finder_native_modules(struct gt_finder *finder)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) trees = gt_packages_all_trees(finder->packages);
	gt_each(struct gt_package_tree, tree, trees) {
		g_autofree char *site = g_path_get_dirname(tree->path);
		gt_each(char, path, gt_package_tree_native_files(tree))
			add_outermost(finder, names, site, path);
	}
	gt_each(char, site, finder->packages->sites) {
		g_autoptr(GPtrArray) files = gt_rootfs_list(finder->packages->root, site, "*.so");
		gt_each(char, path, files)
			add_outermost(finder, names, site, path);
	}
	// JAX keeps its native code in jaxlib, but it is jax that people import.
	if (gt_finder_find(finder, "jaxlib")->path && gt_finder_find(finder, "jax")->path)
		gt_text_add_once(names, "jax");
	g_ptr_array_sort(names, by_name);
	return names;
}
