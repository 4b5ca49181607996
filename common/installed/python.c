#include "common/installed/python.h"

#include <string.h>

#include "common/base/child.h"
#include "common/base/text.h"

/* "python3.11", from the name of the real program or of the library directory beside it. */
static char *versioned_name(const struct gt_rootfs *root, const char *real, const char *prefix)
{
	const char *name = gt_text_basename(real);
	if (GT_MATCHES(name, "python[23].[0-9]*"))
		return g_strndup(name,
				 strlen("python") + strspn(name + strlen("python"), "0123456789."));
	g_autofree char *lib = g_build_filename(prefix, "lib", NULL);
	g_autoptr(GPtrArray) found = gt_rootfs_list(root, lib, "python[23].[0-9]*");
	return g_strdup(found->len ? gt_text_basename(found->pdata[found->len - 1]) : "python3");
}

char *gt_python_env_version(const struct gt_rootfs *root, const char *python)
{
	g_autofree char *real = gt_rootfs_resolve(root, python);
	g_autofree char *base = real ? g_canonicalize_filename("../..", real) : NULL;
	g_autofree char *name = real ? versioned_name(root, real, base) : NULL;
	return gt_text_capture(name, "(\\d\\.\\d+)");
}

/* Like the site module, but a line of a .pth file that is code is not run. */
static void add_site(const struct gt_rootfs *root, GPtrArray *sites, char *owned)
{
	g_autofree char *site = owned;
	if (!gt_rootfs_test(root, site, G_FILE_TEST_IS_DIR))
		return;
	gt_text_add_once(sites, site);
	g_autoptr(GPtrArray) files = gt_rootfs_list(root, site, "*.pth");
	gt_each(char, file, files) {
		g_autofree char *text = gt_rootfs_read(root, file, NULL);
		g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 1000);
		for (char **line = lines; *line; line++) {
			g_autofree char *path = g_canonicalize_filename(g_strchomp(*line), site);
			if (gt_rootfs_test(root, path, G_FILE_TEST_IS_DIR))
				gt_text_add_once(sites, path);
		}
	}
}

static void add_prefix(const struct gt_rootfs *root, GPtrArray *sites, const char *prefix,
		       const char *name)
{
	add_site(root, sites, g_build_filename(prefix, "local/lib", name, "dist-packages", NULL));
	add_site(root, sites, g_build_filename(prefix, "local/lib64", name, "site-packages", NULL));
	add_site(root, sites, g_build_filename(prefix, "lib", name, "site-packages", NULL));
	add_site(root, sites, g_build_filename(prefix, "lib64", name, "site-packages", NULL));
	add_site(root, sites, g_build_filename(prefix, "lib/python3/dist-packages", NULL));
}

static char *setting(const char *text, const char *key)
{
	g_autofree char *pattern = g_strdup_printf("^%s\\s*=\\s*(.*?)\\s*$", key);
	return gt_text_capture(text, pattern);
}

GPtrArray *gt_python_env_sites(const struct gt_rootfs *root, const char *python, char **environment)
{
	GPtrArray *sites = g_ptr_array_new_with_free_func(g_free);
	const char *extra = g_environ_getenv(environment, "PYTHONPATH");
	g_auto(GStrv) extras = g_strsplit(extra ? extra : "", ":", -1);
	for (char **path = extras; *path; path++)
		g_ptr_array_add(sites, g_canonicalize_filename(*path, root->image ? "/" : NULL));

	g_autofree char *real = gt_rootfs_resolve(root, python);
	if (!real)
		return sites;
	g_autofree char *base = g_canonicalize_filename("../..", real);
	g_autofree char *name = versioned_name(root, real, base);
	g_autofree char *venv = g_canonicalize_filename("../..", python);
	g_autofree char *venv_file = g_build_filename(venv, "pyvenv.cfg", NULL);
	g_autofree char *settings = gt_rootfs_read(root, venv_file, NULL);
	if (settings) {
		add_prefix(root, sites, venv, name);
		g_autofree char *is_open = setting(settings, "include-system-site-packages");
		g_autofree char *home = setting(settings, "home");
		if (!is_open || g_ascii_strcasecmp(is_open, "true") != 0)
			return sites;
		if (home && *home == '/')
			gt_text_replace(&base, g_path_get_dirname(home));
	}
	const char *home = g_environ_getenv(environment, "HOME");
	if (home && *home == '/' && !g_environ_getenv(environment, "PYTHONNOUSERSITE"))
		add_site(root, sites,
			 g_build_filename(home, ".local/lib", name, "site-packages", NULL));
	add_prefix(root, sites, base, name);
	return sites;
}

char *gt_python_env_standard_library(const struct gt_rootfs *root, const char *python)
{
	g_autofree char *version = gt_python_env_version(root, python);
	g_autofree char *real = gt_rootfs_resolve(root, python);
	// A virtual environment may hold a copy of the program, and then names its home.
	g_autofree char *venv_file = g_canonicalize_filename("../../pyvenv.cfg", python);
	g_autofree char *settings = gt_rootfs_read(root, venv_file, NULL);
	g_autofree char *home = setting(settings, "home");
	g_autofree char *bin = real ? g_path_get_dirname(real) : NULL;
	const char *const places[][2] = {
		{ bin, "lib" }, { bin, "lib64" }, { home, "lib" }, { home, "lib64" }
	};
	for (size_t i = 0; version && i < G_N_ELEMENTS(places); i++) {
		g_autofree char *marker =
			places[i][0] ? g_strdup_printf("%s/../%s/python%s/os.py", places[i][0],
						       places[i][1], version)
				     : NULL;
		if (marker && gt_rootfs_test(root, marker, G_FILE_TEST_IS_REGULAR))
			return g_canonicalize_filename("..", marker);
	}
	return NULL;
}

static char *program_in(const struct gt_rootfs *root, const char *prefix, const char *name)
{
	g_autofree char *path = g_build_filename(prefix, "bin", name, NULL);
	return gt_rootfs_test(root, path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

char *gt_python_env_in_prefix(const struct gt_rootfs *root, const char *prefix)
{
	char *python = program_in(root, prefix, "python3");
	return python ? python : program_in(root, prefix, "python");
}

char *gt_python_env_of_site(const struct gt_rootfs *root, const char *site)
{
	g_autofree char *versioned = g_path_get_dirname(site);
	g_autofree char *prefix = g_canonicalize_filename("../..", versioned);
	if (!GT_MATCHES(site, "*/python[23]*/*-packages", "*/python[23]*/lib-dynload"))
		return NULL;
	return program_in(
		root, g_str_equal(prefix, "/usr/local") && strstr(site, "dist-") ? "/usr" : prefix,
		gt_text_basename(versioned));
}

char *gt_python_env_of_file(const struct gt_rootfs *root, const char *path)
{
	g_autofree char *site =
		strstr(path, "/python")
			? gt_text_capture(path,
					  "^(.*/python[23][^/]*/(?:\\w+-packages|lib-dynload))/")
			: NULL;
	return site ? gt_python_env_of_site(root, site) : NULL;
}

char *gt_python_env_behind_script(const char *script, char **environment, GError **error)
{
	g_auto(gt_child) child = {
		.command = (char *[]){ (char *)script, "-c",
				       "import sys; print('executable=' + sys.executable)", NULL },
		.environment = environment,
		.limit_ns = 30 * GT_SECOND,
	};
	if (!gt_child_run(&child, error))
		return NULL;
	char *python = gt_text_capture(child.output, "^executable=(/.*)$");
	if (!python)
		gt_fail(error, GT_ERROR_FORMAT, "%s is a script that starts no Python", script);
	return python;
}

char *gt_python_env_distribution(const struct gt_rootfs *root, const char *site,
				 const char *const *names)
{
	g_autoptr(GPtrArray) all = gt_rootfs_list(root, site, "*-*-info");
	gt_each(char, path, all) {
		const char *file = gt_text_basename(path);
		g_autofree char *name = g_ascii_strdown(file, (gssize)strcspn(file, "-"));
		if (gt_glob_matches(name, names))
			return g_strdup(path);
	}
	return NULL;
}
