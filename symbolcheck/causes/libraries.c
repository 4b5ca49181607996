#include "symbolcheck/causes/libraries.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/framework_files.h"
#include "symbolcheck/causes/libc.h"
#include "symbolcheck/loader/bind.h"
#include "symbolcheck/loader/search.h"

enum {
	LONGEST_PATH_SHOWN = 200 /**< Bazel writes search paths that fill pages. */
};

struct gt_finding *gt_loaded_dso_explain_foreign(const struct gt_loaded_dso *foreign,
						 const struct gt_machine *wanted)
{
	const struct gt_machine *machine = &foreign->object->machine;
	struct gt_finding *finding = gt_finding_printf(
		"wrong-architecture", GT_SEVERITY_ERROR,
		g_strdup_printf("Get or build %s for %s.", foreign->name, gt_machine_name(wanted)),
		"%s is for %s, but the process is %s.", foreign->name, gt_machine_name(machine),
		gt_machine_name(wanted));
	if (machine->class == wanted->class)
		gt_finding_add_evidence(finding, "The loader will say \"No such file or "
						 "directory\", although the file is there.");
	return finding;
}

const char *gt_load_other_soname(const struct gt_load *load, const char *name)
{
	const char *end = strstr(name, ".so");
	gt_each(struct gt_loaded_dso, loaded, load->process->objects) {
		const char *soname = loaded->object->soname;
		if (end && soname && strncmp(soname, name, (size_t)(end - name) + 3) == 0)
			return soname;
	}
	return NULL;
}

static char *directory_with(const struct gt_rootfs_path *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory->path, name, NULL);
	return gt_rootfs_test(directory->root, path, G_FILE_TEST_IS_REGULAR)
		       ? g_canonicalize_filename(directory->path, NULL)
		       : NULL;
}

static char *rpath_advice(const struct gt_loaded_dso *needed_by, const char *directory)
{
	g_autofree char *origin = g_path_get_dirname(needed_by->place.path);
	size_t length = strlen(origin);
	bool is_below = g_str_has_prefix(directory, origin) && strchr("/", directory[length]);
	g_autofree char *rpath = g_strconcat("-Wl,-rpath,", is_below ? "$ORIGIN" : "",
					     directory + (is_below ? length : 0), NULL);
	g_autofree char *quoted = g_shell_quote(rpath);
	return g_strdup_printf("Link %s with `%s`, or put %s in LD_LIBRARY_PATH.", needed_by->name,
			       quoted, directory);
}

static bool explain_by_runpath(struct gt_finding *finding, struct gt_load *load,
			       const struct gt_obstacle *missing)
{
	for (struct gt_loaded_dso *above = missing->needed_by->loader; above;
	     above = above->loader) {
		const GArray *places = gt_search_path(load->process, above);
		for (unsigned i = 0; i < places->len; i++) {
			g_autofree char *directory = directory_with(
				&g_array_index(places, struct gt_rootfs_path, i), missing->name);
			if (!directory)
				continue;
			gt_finding_add_evidence(finding,
						"It is in %s, on the search path of %s, which does "
						"not apply to what %s needs.",
						directory, above->name, missing->needed_by->name);
			gt_text_replace(&finding->advice,
					rpath_advice(missing->needed_by, directory));
			return true;
		}
	}
	return false;
}

static void explain_by_neighbour(struct gt_finding *finding, const struct gt_obstacle *missing)
{
	const struct gt_rootfs_path *own = &missing->needed_by->place;
	g_autofree char *origin = g_path_get_dirname(own->path);
	g_autoptr(GPtrArray) folders = gt_rootfs_list(own->root, origin, "*");
	g_ptr_array_insert(folders, 0, g_strdup(origin));
	g_ptr_array_add(folders, g_build_filename(origin, "../lib", NULL));
	gt_each(char, folder, folders) {
		g_autofree char *directory = directory_with(
			&(struct gt_rootfs_path){ own->root, folder }, missing->name);
		if (!directory)
			continue;
		gt_finding_add_evidence(finding, "It is in %s, where the loader does not look.",
					directory);
		gt_text_replace(&finding->advice, rpath_advice(missing->needed_by, directory));
		return;
	}
}

static struct gt_finding *explain_absent(struct gt_load *load, const struct gt_obstacle *missing)
{
	const struct gt_dso *asker = missing->needed_by->object;
	struct gt_finding *finding = gt_finding_printf(
		"library-not-found", GT_SEVERITY_ERROR,
		g_strdup_printf("Install %s, or put its directory in LD_LIBRARY_PATH.",
				missing->name),
		"%s needs %s, which the loader will not find.", missing->needed_by->name,
		missing->name);
	const char *path = asker->runpath ? asker->runpath : asker->rpath;
	if (path && strlen(path) <= LONGEST_PATH_SHOWN)
		gt_finding_add_evidence(finding, "Its %s is %s.",
					asker->runpath ? "RUNPATH" : "RPATH", path);
	const char *other = gt_load_other_soname(load, missing->name);
	if (other)
		gt_finding_add_evidence(finding, "The process has %s, another version of it.",
					other);
	if (!explain_by_runpath(finding, load, missing))
		explain_by_neighbour(finding, missing);
	return finding;
}

struct gt_finding *gt_load_explain_missing_library(struct gt_load *load,
						   const struct gt_obstacle *missing)
{
	struct gt_finding *other_libc =
		GT_MATCHES(missing->name, "libc.*", "ld-linux*", "libresolv.so.2")
			? gt_loaded_dso_explain_libc(missing->needed_by, load->process)
			: NULL;
	if (other_libc) {
		gt_finding_add_evidence(other_libc, "The loader will not find %s.", missing->name);
		return other_libc;
	}
	const char *asker = missing->needed_by->name;
	if (missing->broken)
		return gt_finding_printf(
			"library-unusable", GT_SEVERITY_ERROR,
			g_strdup_printf("Replace that file with a good %s.", missing->name),
			"%s needs %s, but %s.", asker, missing->name, missing->broken);
	if (missing->foreign) {
		struct gt_finding *finding =
			gt_loaded_dso_explain_foreign(missing->foreign, &load->process->machine);
		gt_finding_add_evidence(finding, "%s needs it, and finds only %s.", asker,
					missing->foreign->place.path);
		return finding;
	}
	const char *other = gt_load_other_soname(load, missing->name);
	const struct gt_framework_files *framework = gt_framework_files_of_library(missing->name);
	if (!other || !framework)
		return explain_absent(load, missing);
	return gt_finding_printf(
		"runtime-soname-skew", GT_SEVERITY_ERROR,
		g_strdup_printf("Rebuild it against this %s.", framework->name),
		"%s was built for another major version of %s: it needs %s, and the "
		"runtime has %s.",
		asker, framework->name, missing->name, other);
}

static size_t family_length(const char *version)
{
	return strcspn(version, G_CSET_DIGITS);
}

static bool is_newer(const char *a, const char *b)
{
	return strncmp(a, b, family_length(b)) == 0 && g_ascii_isdigit(a[family_length(b)]) &&
	       strverscmp(a, b) > 0;
}

static const char *newest_defined(const struct gt_dso *object, const char *like)
{
	g_autofree char *family = g_strndup(like, family_length(like));
	const char *newest = NULL;
	for (unsigned i = 0; i < object->versions->len; i++) {
		const struct gt_symbol_version *version =
			&g_array_index(object->versions, struct gt_symbol_version, i);
		if (version->name && !version->file &&
		    is_newer(version->name, newest ? newest : family))
			newest = version->name;
	}
	return newest;
}

/*
 * Returns the path of a copy of the library that has the version, but that the loaded copy shadows;
 * or NULL.
 */
static char *shadowed_copy(const struct gt_load *load, const struct gt_obstacle *missing)
{
	const char *soname = missing->provider->object->soname;
	struct gt_obstacle wanted = { .name = soname, .needed_by = missing->needed_by };
	struct gt_loaded_dso *found = soname ? gt_search_library(load->process, &wanted) : NULL;
	char *path = found && gt_dso_defines_version(found->object, missing->name)
			     ? g_canonicalize_filename(found->place.path, NULL)
			     : NULL;
	gt_loaded_dso_free(found);
	gt_loaded_dso_free(wanted.foreign);
	g_free(wanted.broken);
	return path;
}

static char *version_advice(const struct gt_load *load, const struct gt_obstacle *missing)
{
	g_autofree char *copy = shadowed_copy(load, missing);
	if (copy)
		return g_strdup_printf("Let the newer copy load first, with `LD_PRELOAD=%s`, or "
				       "remove the older one.",
				       copy);
	if (GT_MATCHES(missing->name, "GLIBC_[0-9]*"))
		return g_strdup_printf(
			"Build %s on a system whose glibc is no newer than this one, "
			"or use a system with glibc %s or later.",
			missing->needed_by->name, missing->name + strlen("GLIBC_"));
	return g_strdup_printf("Install a %s that has %s, or build %s against this one.",
			       missing->provider->name, missing->name, missing->needed_by->name);
}

struct gt_finding *gt_load_explain_missing_version(const struct gt_load *load,
						   const struct gt_obstacle *missing)
{
	gt_each(struct gt_obstacle, other, load->missing_versions)
		if (other->provider == missing->provider && is_newer(other->name, missing->name))
			return NULL;
	const char *newest = newest_defined(missing->provider->object, missing->name);
	struct gt_finding *finding = gt_finding_printf(
		"symbol-version", GT_SEVERITY_ERROR, version_advice(load, missing),
		"%s needs version %s of %s, which %s%s.", missing->needed_by->name, missing->name,
		missing->provider->name, newest ? "only goes up to " : "lacks it",
		newest ? newest : "");
	gt_finding_add_evidence(
		finding, "The copy that is used is %s%s.", missing->provider->place.path,
		gt_contains(load->added, missing->provider) ? "" : ", which is loaded already");
	return finding;
}

struct gt_finding *gt_load_explain_cycle(const struct gt_load *load)
{
	gt_each(struct gt_loaded_dso, loaded, load->added)
		for (struct gt_loaded_dso *above = loaded->loader; above; above = above->loader)
			if (gt_contains(loaded->dependencies, above))
				return gt_finding_printf(
					"dependency-cycle", GT_SEVERITY_NOTE,
					g_strdup("Break the cycle if their constructors depend on "
						 "each other."),
					"%s and %s need each other in a cycle. The loader accepts "
					"that, "
					"but runs their constructors in no set order.",
					above->name, loaded->name);
	return NULL;
}
