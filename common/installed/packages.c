#include "common/installed/packages.h"

#include <string.h>

#include "common/base/json.h"
#include "common/base/text.h"
#include "common/installed/python.h"
#include "common/installed/versions.h"

enum {
	DEEPEST_EXTRA = 4, /**< Extras that ask for extras. */
	MOST_REQUIREMENTS = 1 << 17,
};

static void package_free(void *data)
{
	struct gt_package *package = data;
	g_free(package->name);
	g_free(package->version);
	g_free(package->record);
	g_free(package->files);
	g_free(package);
}

static void requirement_free(void *data)
{
	struct gt_requirement *requirement = data;
	g_free(requirement->name);
	g_free(requirement->range);
	g_free(requirement->extras);
	g_free(requirement->marker);
	g_free(requirement);
}

static char *prefix_of(const struct gt_packages *packages)
{
	return packages->python ? g_canonicalize_filename("../..", packages->python) : NULL;
}

struct gt_packages *gt_packages_new(const struct gt_rootfs *root, const char *python,
				    const char *site, char **environment, const char *machine)
{
	struct gt_packages *packages = g_new0(struct gt_packages, 1);
	packages->root = root;
	packages->machine = machine;
	packages->python = g_strdup(python);
	packages->python_version = python ? gt_python_env_version(root, python) : NULL;
	packages->sites = python ? gt_python_env_sites(root, python, environment)
				 : g_ptr_array_new_with_free_func(g_free);
	if (site && !g_ptr_array_find_with_equal_func(packages->sites, site, g_str_equal, NULL))
		g_ptr_array_insert(packages->sites, 0, g_strdup(site));
	g_autofree char *prefix = prefix_of(packages);
	g_autofree char *records = prefix ? g_build_filename(prefix, "conda-meta", NULL) : NULL;
	if (records && gt_rootfs_test(root, records, G_FILE_TEST_IS_DIR))
		packages->conda_prefix = g_steal_pointer(&prefix);
	packages->trees = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						(GDestroyNotify)gt_package_tree_free);
	return packages;
}

struct gt_packages *gt_packages_of(const struct gt_installation *installation,
				   const struct gt_machine *machine)
{
	bool is_installed = installation->is_python && installation->package &&
			    installation->package_root == installation->root;
	g_autofree char *site = is_installed ? g_path_get_dirname(installation->package) : NULL;
	return gt_packages_new(installation->root,
			       installation->is_python ? installation->program : NULL, site,
			       installation->environment, gt_machine_emulator(machine));
}

void gt_packages_free(struct gt_packages *packages)
{
	if (!packages)
		return;
	g_free(packages->python);
	g_free(packages->python_version);
	g_free(packages->conda_prefix);
	g_ptr_array_unref(packages->sites);
	g_clear_pointer(&packages->all, g_ptr_array_unref);
	g_clear_pointer(&packages->requirements, g_ptr_array_unref);
	g_hash_table_unref(packages->trees);
	g_free(packages);
}

/* Records are called NAME-VERSION.dist-info, NAME-VERSION-py3.egg-info or NAME-VERSION-BUILD.json.
 */
static void add_records(struct gt_packages *packages, const char *directory, bool is_conda)
{
	g_autoptr(GPtrArray) paths =
		gt_rootfs_list(packages->root, directory, is_conda ? "*.json" : "*-info");
	g_autoptr(GRegex) pattern =
		g_regex_new(is_conda ? "^(\\w.*)-([^-]+)-[^-]+$"
				     : "^(\\w.*?)-(\\d[^-]*?)(?:-py.*)?\\.(?:dist|egg)-info$",
			    G_REGEX_RAW, 0, NULL);
	gt_each(char, path, paths) {
		g_autoptr(GMatchInfo) match = NULL;
		if (!g_regex_match(pattern, gt_text_basename(path), 0, &match))
			continue;
		g_autofree char *name = g_match_info_fetch(match, 1);
		struct gt_package package = { is_conda ? g_strdup(name)
						       : gt_package_name_normal(name, SIZE_MAX),
					      g_match_info_fetch(match, 2), g_strdup(path), NULL,
					      is_conda };
		g_ptr_array_add(packages->all, g_memdup2(&package, sizeof package));
	}
}

static const GPtrArray *all_packages(struct gt_packages *packages)
{
	if (packages->all)
		return packages->all;
	packages->all = g_ptr_array_new_with_free_func(package_free);
	gt_each(char, site, packages->sites)
		add_records(packages, site, false);
	if (packages->conda_prefix) {
		g_autofree char *records =
			g_build_filename(packages->conda_prefix, "conda-meta", NULL);
		add_records(packages, records, true);
	}
	return packages->all;
}

static const struct gt_package *find(struct gt_packages *packages, const char *name, bool is_conda)
{
	gt_each(struct gt_package, package, all_packages(packages))
		if (package->is_conda_record == is_conda && g_str_equal(package->name, name))
			return package;
	return NULL;
}

const struct gt_package *gt_packages_find(struct gt_packages *packages, const char *name)
{
	return find(packages, name, false);
}

const struct gt_package *gt_packages_target(struct gt_packages *packages,
					    const struct gt_requirement *requirement)
{
	const struct gt_package *target =
		find(packages, requirement->name, requirement->by->is_conda_record);
	// Builds such as tensorflow-cpu stand in for the package whose name they extend.
	static const char *const variants[] = { "-cpu", "-gpu", "-aarch64", "-headless",
						"-binary" };
	for (size_t i = 0; !target && i < G_N_ELEMENTS(variants); i++) {
		g_autofree char *name = g_strconcat(requirement->name, variants[i], NULL);
		target = find(packages, name, requirement->by->is_conda_record);
	}
	return target;
}

static char *read_part(const struct gt_packages *packages, const struct gt_package *package,
		       const char *part)
{
	g_autofree char *path = g_build_filename(package->record, part, NULL);
	return gt_rootfs_read(packages->root, path, NULL);
}

/* The way from @p directory to @p path. Both are absolute and plain. */
static char *relative_path(const char *directory, const char *path)
{
	GString *way = g_string_new(NULL);
	g_autofree char *above = g_strdup(directory);
	for (char *slash; !(g_str_has_prefix(path, above) && path[strlen(above)] == '/') &&
			  (slash = strrchr(above, '/'));
	     *slash = '\0')
		g_string_append(way, "../");
	return g_string_free(g_string_append(way, g_str_has_prefix(path, above)
							  ? path + strlen(above) + 1
							  : path),
			     FALSE);
}

static const char *files_of(struct gt_packages *packages, const struct gt_package *package)
{
	struct gt_package *own = (struct gt_package *)package;
	if (!own->files) {
		g_autofree char *text =
			read_part(packages, package, package->is_conda_record ? NULL : "RECORD");
		own->files = g_strconcat(text ? "\n" : "", text, NULL);
	}
	return own->files;
}

bool gt_packages_record_has(struct gt_packages *packages, const struct gt_package *package,
			    const char *start)
{
	g_autofree char *entry = g_strconcat("\n", start, NULL);
	for (const char *at = files_of(packages, package); (at = strstr(at, entry)); at++) {
		g_autofree char *path = g_strndup(at, strcspn(at, ","));
		if (GT_MATCHES(path, "*.py", "*.so"))
			return true;
	}
	return false;
}

static bool lists(struct gt_packages *packages, const struct gt_package *package, const char *path)
{
	g_autofree char *base =
		g_canonicalize_filename(package->is_conda_record ? "../.." : "..", package->record);
	g_autofree char *relative = relative_path(base, path);
	if (package->is_conda_record && g_str_has_prefix(relative, "../"))
		return false;
	const char *text = files_of(packages, package);
	if (!*text) {
		// Without a list of files, a package owns the directory of its name.
		g_autofree char *top = gt_package_name_normal(relative, strcspn(relative, "/."));
		return g_str_equal(top, package->name);
	}
	g_autofree char *entry =
		g_strdup_printf(package->is_conda_record ? "\"%s\"" : "\n%s,", relative);
	return strstr(text, entry);
}

static GPtrArray *owners_among(struct gt_packages *packages, const char *path, bool is_conda)
{
	GPtrArray *owners = g_ptr_array_new();
	g_autofree char *plain = g_canonicalize_filename(path, NULL);
	gt_each(struct gt_package, package, all_packages(packages))
		if (package->is_conda_record == is_conda && lists(packages, package, plain))
			g_ptr_array_add(owners, package);
	return owners;
}

GPtrArray *gt_packages_owners(struct gt_packages *packages, const char *path)
{
	g_autoptr(GPtrArray) owners = owners_among(packages, path, false);
	return owners->len ? g_steal_pointer(&owners) : owners_among(packages, path, true);
}

const struct gt_package *gt_packages_owner(struct gt_packages *packages, const char *path)
{
	g_autoptr(GPtrArray) owners = gt_packages_owners(packages, path);
	return gt_at(owners, 0);
}

const struct gt_package *gt_packages_in_conda(struct gt_packages *packages,
					      const struct gt_package *package)
{
	if (package->is_conda_record || !packages->conda_prefix)
		return package->is_conda_record ? package : NULL;
	g_autofree char *path = g_build_filename(
		package->record,
		g_str_has_suffix(package->record, ".egg-info") ? "PKG-INFO" : "METADATA", NULL);
	g_autoptr(GPtrArray) owners = owners_among(packages, path, true);
	return gt_at(owners, 0);
}

bool gt_packages_is_from_uv(const struct gt_packages *packages, const struct gt_package *package)
{
	g_autofree char *installer = read_part(packages, package, "INSTALLER");
	return installer && g_str_equal(g_strstrip(installer), "uv");
}

static void add_requirement(struct gt_packages *packages, struct gt_requirement requirement)
{
	g_ptr_array_add(packages->requirements, g_memdup2(&requirement, sizeof requirement));
}

/* A line is "Requires-Dist: NAME[EXTRAS] (RANGE); MARKER", and only the name must be there. */
static void read_pip_requirements(struct gt_packages *packages, const struct gt_package *package,
				  const GRegex *pattern)
{
	g_autofree char *text = read_part(packages, package, "METADATA");
	text = text ? text : read_part(packages, package, "PKG-INFO");
	const char *body = text ? strstr(text, "\n\n") : NULL;
	g_autoptr(GMatchInfo) match = NULL;
	if (text)
		g_regex_match_full(pattern, text, body ? body - text : -1, 0, 0, &match, NULL);
	for (; match && g_match_info_matches(match) &&
	       packages->requirements->len < MOST_REQUIREMENTS;
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1),
				*range = g_match_info_fetch(match, 3);
		g_auto(GStrv) words = g_strsplit(range, " ", -1);
		add_requirement(packages,
				(struct gt_requirement){
					package, gt_package_name_normal(name, SIZE_MAX),
					g_strjoinv("", words), g_match_info_fetch(match, 2),
					g_match_info_fetch(match, 4), false });
	}
}

/* Each is "NAME RANGE BUILD". Only this array is parsed: the list of files may take megabytes. */
static void read_conda_requirements(struct gt_packages *packages, const struct gt_package *package)
{
	g_autofree char *text = read_part(packages, package, NULL);
	const char *key = text ? strstr(text, "\"depends\":") : NULL;
	json_t *list =
		key ? json_loads(key + strlen("\"depends\":"), JSON_DISABLE_EOF_CHECK, NULL) : NULL;
	for (size_t i = 0;
	     i < json_array_size(list) && packages->requirements->len < MOST_REQUIREMENTS; i++) {
		const char *line = json_string_value(json_array_get(list, i));
		g_auto(GStrv) words = g_strsplit(line ? line : "", " ", 3);
		if (words[0] && g_ascii_isalnum(*words[0]))
			add_requirement(packages, (struct gt_requirement){
							  package, g_strdup(words[0]),
							  g_strdup(words[1] ? words[1] : ""),
							  g_strdup(""), g_strdup(""), false });
	}
	json_decref(list);
}

static GPtrArray *extras_of(GHashTable *extras, const char *name)
{
	GPtrArray *asked = g_hash_table_lookup(extras, name);
	if (!asked)
		g_hash_table_insert(extras, (char *)name,
				    asked = g_ptr_array_new_with_free_func(g_free));
	return asked;
}

static void apply_markers(struct gt_packages *packages)
{
	g_autoptr(GHashTable) extras = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
							     (GDestroyNotify)g_ptr_array_unref);
	for (int round = 0; round < DEEPEST_EXTRA; round++)
		gt_each(struct gt_requirement, requirement, packages->requirements) {
			const struct gt_marker_facts facts = {
				packages->python_version, packages->machine,
				extras_of(extras, requirement->by->name)
			};
			if (requirement->applies ||
			    (*requirement->marker && !gt_marker_holds(requirement->marker, &facts)))
				continue;
			requirement->applies = true;
			g_auto(GStrv) names = g_strsplit(requirement->extras, ",", -1);
			for (char **name = names; *name; name++)
				g_ptr_array_add(
					extras_of(extras, requirement->name),
					gt_package_name_normal(g_strstrip(*name), SIZE_MAX));
		}
}

const GPtrArray *gt_packages_requirements(struct gt_packages *packages)
{
	if (packages->requirements)
		return packages->requirements;
	packages->requirements = g_ptr_array_new_with_free_func(requirement_free);
	g_autoptr(GRegex) pattern =
		g_regex_new("^Requires-Dist: *+([A-Za-z0-9][\\w.-]*+) *+\\[?+((?<=\\[)[\\w "
			    ",.-]*+|)\\]?+ *+\\(?+"
			    "((?:[<>=!~][\\w<>=!~.,*+ ]*+)?+)[^;\\n]*+;?+([^\\r\\n]*+)",
			    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	gt_each(struct gt_package, package, all_packages(packages))
		if (package->is_conda_record)
			read_conda_requirements(packages, package);
		else if (gt_packages_find(packages, package->name) == package)
			read_pip_requirements(packages, package, pattern);
	apply_markers(packages);
	return packages->requirements;
}

bool gt_packages_meet(struct gt_packages *packages, const struct gt_requirement *requirement)
{
	const struct gt_package *target = gt_packages_target(packages, requirement);
	return target && gt_version_is_in(target->version, requirement->range);
}

struct gt_package_tree *gt_packages_tree(struct gt_packages *packages, const struct gt_rootfs *root,
					 const char *path)
{
	g_autofree char *key = g_strdup_printf("%p %s", (void *)root, path);
	struct gt_package_tree *tree = g_hash_table_lookup(packages->trees, key);
	if (!tree)
		g_hash_table_insert(packages->trees, g_steal_pointer(&key),
				    tree = gt_package_tree_new(root, path));
	return tree;
}

GPtrArray *gt_packages_all_trees(struct gt_packages *packages)
{
	GPtrArray *trees = g_ptr_array_new();
	gt_each(char, site, packages->sites) {
		g_autoptr(GPtrArray) entries = gt_rootfs_list(packages->root, site, "[!.]*");
		g_autoptr(GPtrArray) records = gt_rootfs_list(packages->root, site, "*.dist-info");
		// PYTHONPATH may name a directory that holds far more than packages.
		bool is_site = records->len || g_str_has_suffix(site, "-packages");
		gt_each(char, path, entries) {
			g_autofree char *marker =
				g_build_filename(path, is_site ? "." : "__init__.py", NULL);
			if (!g_str_has_suffix(path, "-info") &&
			    gt_rootfs_test(packages->root, path, G_FILE_TEST_IS_DIR) &&
			    gt_rootfs_test(packages->root, marker, G_FILE_TEST_EXISTS))
				g_ptr_array_add(trees,
						gt_packages_tree(packages, packages->root, path));
		}
	}
	return trees;
}

GPtrArray *gt_packages_find_library(struct gt_packages *packages, const char *name)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) trees = gt_packages_all_trees(packages);
	gt_each(struct gt_package_tree, tree, trees) {
		const char *path = gt_package_tree_find(tree, name);
		if (path)
			g_ptr_array_add(paths, g_strdup(path));
	}
	g_autofree char *prefix = prefix_of(packages);
	g_autofree char *own = prefix ? g_build_filename(prefix, "lib", name, NULL) : NULL;
	if (own && gt_rootfs_test(packages->root, own, G_FILE_TEST_IS_REGULAR))
		g_ptr_array_add(paths, g_steal_pointer(&own));
	return paths;
}
