#include "common/installed/installation.h"

#include <errno.h>
#include <string.h>

#include "common/base/text.h"
#include "common/installed/python.h"
#include "common/rootfs/emulator.h"

static void library_free(void *data)
{
	struct gt_installation_library *library = data;
	g_free(library->path);
	g_free(library);
}

static void add_library(struct gt_installation *installation, const char *path, bool is_global)
{
	struct gt_installation_library *library = g_new(struct gt_installation_library, 1);
	*library = (struct gt_installation_library){ g_strdup(path), is_global };
	g_ptr_array_add(installation->libraries, library);
}

/* The first file that matches @p glob, whose directories are plain names; or NULL. */
static char *find_file(const struct gt_rootfs *root, const char *top, const char *glob)
{
	if (!glob)
		return NULL;
	g_autofree char *pattern = g_build_filename(top, glob, NULL);
	g_autofree char *directory = g_path_get_dirname(pattern);
	g_autoptr(GPtrArray) found = gt_rootfs_list(root, directory, gt_text_basename(pattern));
	gt_each(char, path, found)
		if (gt_rootfs_test(root, path, G_FILE_TEST_IS_REGULAR))
			return g_strdup(path);
	return NULL;
}

static char *package_version(const struct gt_installation *installation)
{
	g_autofree char *site = g_path_get_dirname(installation->package);
	g_autofree char *metadata = gt_python_env_distribution(
		installation->package_root, site, installation->framework->distributions);
	if (metadata)
		return gt_text_capture(gt_text_basename(metadata),
				       "-([^-]+?)(?:\\.dist|\\.egg|-py)");
	g_autofree char *header = g_build_filename(
		installation->package, "include/tensorflow/core/public/version.h", NULL);
	g_autofree char *text = gt_rootfs_read(installation->package_root, header, NULL);
	g_autofree char *major = gt_text_capture(text, "define TF_MAJOR_VERSION (\\d+)");
	g_autofree char *minor = gt_text_capture(text, "define TF_MINOR_VERSION (\\d+)");
	return major && minor ? g_strjoin(".", major, minor, NULL) : NULL;
}

static bool take_package(struct gt_installation *installation,
			 const struct gt_framework_files *framework, const char *package)
{
	const struct gt_rootfs *root = installation->package_root;
	g_autofree char *extension = find_file(root, package, framework->extension);
	if (!extension)
		return false;
	g_autofree char *global = find_file(root, package, framework->global_library);
	g_autofree char *marker = find_file(root, package, framework->global_marker);
	if (global)
		add_library(installation, global, true);
	add_library(installation, extension, marker);
	installation->framework = framework;
	installation->package = g_strdup(package);
	installation->version = package_version(installation);
	installation->is_python = true;
	return true;
}

static bool take_from_site(struct gt_installation *installation,
			   const struct gt_framework_files *framework, const char *site)
{
	for (const char *const *name = framework->packages; *name; name++) {
		g_autofree char *package = g_build_filename(site, *name, NULL);
		if (take_package(installation, framework, package))
			return true;
	}
	return false;
}

static bool take_from_sites(struct gt_installation *installation, const GPtrArray *sites,
			    const struct gt_framework_files *wanted)
{
	for (const struct gt_framework_files *const *framework = gt_all_framework_files; *framework;
	     framework++)
		gt_each(char, site, sites)
			if ((!wanted || wanted == *framework) &&
			    take_from_site(installation, *framework, site))
				return true;
	return false;
}

static bool take_only_site(struct gt_installation *installation, const char *site,
			   const struct gt_framework_files *wanted)
{
	g_autoptr(GPtrArray) sites = g_ptr_array_new();
	g_ptr_array_add(sites, (char *)site);
	return take_from_sites(installation, sites, wanted);
}

static bool take_python(struct gt_installation *installation, const char *python,
			const struct gt_framework_files *wanted)
{
	gt_text_replace(&installation->program, g_strdup(python));
	installation->is_python = true;
	g_autoptr(GPtrArray) sites =
		gt_python_env_sites(installation->root, python, installation->environment);
	return take_from_sites(installation, sites, wanted);
}

/* We assume that some program links the library, so its symbols are global. */
static void take_library(struct gt_installation *installation, const char *path)
{
	g_autofree char *real = gt_rootfs_resolve(installation->root, path);
	g_clear_pointer(&installation->program, g_free);
	installation->is_python = false;
	installation->framework = gt_framework_files_of_library(gt_text_basename(path));
	installation->package = g_path_get_dirname(path);
	installation->version = gt_text_capture(real, "\\.so\\.(\\d+\\.[\\d.]+)$");
	add_library(installation, path, true);
}

static bool take_library_in(struct gt_installation *installation, const char *prefix,
			    const struct gt_framework_files *wanted)
{
	g_autofree char *lib = g_build_filename(prefix, "lib", NULL);
	const char *directory =
		gt_rootfs_test(installation->root, lib, G_FILE_TEST_IS_DIR) ? lib : prefix;
	for (const struct gt_framework_files *const *framework = gt_all_framework_files; *framework;
	     framework++)
		for (const char *const *glob = (*framework)->libraries; *glob; glob++) {
			g_autofree char *path = find_file(installation->root, directory, *glob);
			if (path && (!wanted || wanted == *framework)) {
				take_library(installation, path);
				return true;
			}
		}
	return false;
}

/* A package or site-packages that the user names wins over what its Python would import. */
static bool take_named_package(struct gt_installation *installation, const char *path,
			       const struct gt_framework_files *wanted)
{
	g_autofree char *site = g_path_get_dirname(path);
	for (const struct gt_framework_files *const *framework = gt_all_framework_files; *framework;
	     framework++)
		if (!installation->framework && !take_package(installation, *framework, path) &&
		    g_str_equal(gt_text_basename(path), (*framework)->module))
			take_from_site(installation, *framework, site);
	if (!installation->framework && !take_only_site(installation, path, wanted))
		return false;
	gt_text_replace(&site, g_path_get_dirname(installation->package));
	installation->program = gt_python_env_of_site(installation->root, site);
	return true;
}

static bool take_directory(struct gt_installation *installation, const char *path,
			   const struct gt_framework_files *wanted, GError **error)
{
	g_autofree char *python = gt_python_env_in_prefix(installation->root, path);
	return (python ? take_python(installation, python, wanted)
		       : take_named_package(installation, path, wanted)) ||
	       take_library_in(installation, path, wanted) || python ||
	       gt_fail(error, GT_ERROR_FORMAT,
		       "%s holds no Python, TensorFlow, PyTorch or ONNX Runtime; name the program "
		       "or library that loads the plugin",
		       installation->given);
}

static bool take_wheel(struct gt_installation *installation, GError **error)
{
	static const char *const needed[] = { "*.so",
					      "*.so.*",
					      "*-info/METADATA",
					      "*/pywrap_dlopen_global_flags.py",
					      "*/google/protobuf/stubs/common.h",
					      "*/absl/base/options.h",
					      NULL };
	struct gt_rootfs *wheel = gt_rootfs_open_part(installation->given, needed, error);
	if (!wheel)
		return false;
	installation->package_root = wheel;
	g_autofree char *data = NULL;
	g_autoptr(GPtrArray) folders = gt_rootfs_list(wheel, "/", "*.data");
	if (folders->len)
		data = g_build_filename(folders->pdata[0], "purelib", NULL);
	return take_only_site(installation, "/", NULL) ||
	       (data && take_only_site(installation, data, NULL)) ||
	       gt_fail(error, GT_ERROR_FORMAT,
		       "%s is not a Linux wheel of TensorFlow, PyTorch or ONNX Runtime",
		       installation->given);
}

static bool take_file(struct gt_installation *installation, const char *path,
		      const struct gt_framework_files *wanted, GError **error)
{
	g_autofree char *place = gt_rootfs_locate(installation->root, path);
	struct gt_elf *file = gt_elf_open(place, NULL);
	GElf_Phdr segment;
	bool is_program = file && gt_elf_segment(file, PT_INTERP, &segment);
	gt_elf_free(file);
	bool is_python = GT_MATCHES(gt_text_basename(path), "python", "python[23]*");
	g_autofree char *python = NULL;
	if (!file && is_python && !installation->root->image &&
	    !(python = gt_python_env_behind_script(path, installation->environment, error)))
		return false;
	if (!file && !python)
		return gt_fail(error, GT_ERROR_FORMAT, "%s is not a Linux program or library",
			       path);

	if (is_python)
		take_python(installation, python ? python : path, wanted);
	else if (is_program || !strstr(gt_text_basename(path), ".so"))
		installation->program = g_strdup(path);
	else
		take_library(installation, path);
	return true;
}

static bool take(struct gt_installation *installation, const struct gt_framework_files *wanted,
		 GError **error)
{
	if (g_str_has_suffix(installation->given, ".whl"))
		return take_wheel(installation, error);
	g_autofree char *path = g_canonicalize_filename(installation->given,
							installation->root->image ? "/" : NULL);
	g_autofree char *place = gt_rootfs_locate(installation->root, path);
	int problem = errno;
	if (place && g_file_test(place, G_FILE_TEST_IS_DIR))
		return take_directory(installation, path, wanted, error);
	if (!place)
		gt_text_replace(&path,
				gt_guest_find_program(installation->root, installation->given,
						      installation->environment));
	if (!path)
		return gt_fail(error, GT_ERROR_IO, "cannot find the runtime %s%s%s: %s",
			       installation->given, installation->root->image ? " in " : "",
			       installation->root->image ? installation->root->image : "",
			       g_strerror(problem));
	return take_file(installation, path, wanted, error);
}

struct gt_installation *gt_installation_find(struct gt_rootfs *root, const char *runtime,
					     char **settings,
					     const struct gt_framework_files *wanted,
					     GError **error)
{
	g_autoptr(gt_installation) installation = g_new0(struct gt_installation, 1);
	installation->given = g_strdup(runtime ? runtime : "python3");
	installation->root = installation->package_root = root;
	installation->libraries = g_ptr_array_new_with_free_func(library_free);
	installation->environment = gt_guest_environment_with(root, settings);
	if (!take(installation, wanted, error))
		return NULL;
	if (wanted && installation->is_python && !installation->framework) {
		gt_fail(error, GT_ERROR_FORMAT, "%s has no %s%s", installation->program,
			wanted->name, runtime ? "" : "; name the runtime with --against");
		return NULL;
	}
	return g_steal_pointer(&installation);
}

void gt_installation_free(struct gt_installation *installation)
{
	if (!installation)
		return;
	if (installation->package_root != installation->root)
		gt_rootfs_free(installation->package_root);
	g_free(installation->given);
	g_strfreev(installation->environment);
	g_free(installation->program);
	g_free(installation->version);
	g_free(installation->package);
	g_ptr_array_unref(installation->libraries);
	g_free(installation);
}

char *gt_installation_name(const struct gt_installation *installation)
{
	if (installation->framework)
		return g_strjoin(" ", installation->framework->name, installation->version, NULL);
	return g_path_get_basename(installation->program ? installation->program
							 : installation->given);
}
