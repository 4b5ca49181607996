/* Python imports an extension only if the version and platform in its name are Python's own. */
#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/board/rules.h"

static GPtrArray *versions_for(const char *path, GPtrArray *pythons)
{
	g_autofree char *minor = gt_text_capture(path, ".*/python3\\.(\\d+)/");
	if (!minor)
		return g_ptr_array_ref(pythons);
	GPtrArray *own = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(own, g_strconcat("3", minor, NULL));
	return own;
}

/*
 * Some builds for hard-float ARM say "gnueabi", so the platform is read from Python's own modules.
 */
static char *platform_for(const struct gt_loaded_dso *file, const char *version,
			  const char *triplet)
{
	g_autofree char *home = gt_text_capture(file->place.path, "(.*/python3\\.\\d+)/");
	g_autofree char *modules =
		home ? g_strconcat(home, "/lib-dynload", NULL)
		     : g_strdup_printf("/usr/lib/python3.%s/lib-dynload", version + 1);
	g_autofree char *glob = g_strdup_printf("*.cpython-%s*-%.*s-linux-*.so", version,
						(int)strcspn(triplet, "-"), triplet);
	g_autoptr(GPtrArray) paths = gt_rootfs_list(file->place.root, modules, glob);
	g_autofree char *usual = g_strconcat(triplet, ".so", NULL);
	gt_each(char, path, paths)
		if (g_str_has_suffix(path, usual))
			return g_strdup(triplet);
	char *own = gt_text_capture(gt_at(paths, 0), "\\.cpython-\\w+-([^/]*)\\.so$");
	return own ? own : g_strdup(triplet);
}

/* A package may carry one build for each version, side by side. */
static bool has_fitting_build(const struct gt_loaded_dso *file, const GPtrArray *versions,
			      const char *triplet)
{
	g_autofree char *directory = g_path_get_dirname(file->place.path);
	g_autofree char *stem = g_strndup(file->name, strcspn(file->name, "."));
	gt_each(char, version, versions) {
		g_autofree char *platform = platform_for(file, version, triplet);
		for (const char *const *abi = (const char *const[]){ "", "m", "d", "t", NULL };
		     *abi; abi++) {
			g_autofree char *path =
				g_strdup_printf("%s/%s.cpython-%s%s-%s.so", directory, stem,
						version, *abi, platform);
			if (gt_rootfs_test(file->place.root, path, G_FILE_TEST_EXISTS))
				return true;
		}
	}
	return false;
}

void gt_board_check_python_tag(struct gt_board_report *report, const struct gt_loaded_dso *file,
			       GPtrArray *pythons)
{
	const char *triplet = gt_machine_triplet(&file->object->machine);
	if (!triplet || !GT_MATCHES(file->name, "*.cpython-3*-linux-gnu*.so"))
		return;
	g_autoptr(GPtrArray) versions = versions_for(file->place.path, pythons);
	if (!versions->len || has_fitting_build(file, versions, triplet))
		return;
	g_autofree char *platform = platform_for(file, versions->pdata[0], triplet);
	gt_board_report_add(
		report, GT_CHECK_PYTHON, strstr(file->name, "cpython-"), file->place.path,
		gt_finding_printf(
			"python-tag", GT_SEVERITY_ERROR,
			g_strdup("Install the package with the image's own Python, or with "
				 "pip's `--python-version` and `--platform` set for it."),
			"Python will not see %s: it looks for a name that ends in "
			".cpython-%s-%s.so.",
			file->name, (char *)versions->pdata[0], platform));
}
