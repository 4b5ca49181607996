#include "symbolcheck/causes/commands.h"

#include <string.h>

#include "common/base/text.h"

char *gt_shell_word(const char *prefix, const char *text)
{
	g_autofree char *word = g_strconcat(prefix, text, NULL);
	bool is_plain = !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+./:,=")];
	return is_plain ? g_steal_pointer(&word) : g_shell_quote(word);
}

static char *conda_command(const struct gt_packages *packages, enum gt_install how)
{
	g_autofree char *prefix = gt_shell_word("", packages->conda_prefix);
	return g_strdup_printf("conda %s -p %s%s", how == GT_INSTALL_NEWER ? "update" : "install",
			       prefix, how >= GT_INSTALL_AGAIN ? " --force-reinstall" : "");
}

static char *pip_command(const struct gt_packages *packages, bool is_uv, enum gt_install how)
{
	static const char *const options[] = {
		[GT_INSTALL] = "",
		[GT_INSTALL_NEWER] = " --upgrade",
		[GT_INSTALL_AGAIN] = " --force-reinstall --no-deps",
		[GT_INSTALL_FROM_SOURCE] =
			" --force-reinstall --no-deps --no-cache-dir --no-build-isolation",
	};
	g_autofree char *python =
		gt_shell_word("", packages && packages->python ? packages->python : "python");
	return g_strdup_printf(is_uv ? "uv pip install --python %s%s" : "%s -m pip install%s",
			       python, options[how]);
}

/* pip and conda may know one package by two names, such as torch and pytorch. */
static char *conda_spec(struct gt_packages *packages, const char *spec)
{
	size_t length = strcspn(spec, "<>=!~");
	g_autofree char *name = g_strndup(spec, length);
	const struct gt_package *package = gt_packages_find(packages, name);
	const struct gt_package *record = package ? gt_packages_in_conda(packages, package) : NULL;
	return gt_shell_word(record ? record->name : name, spec + length);
}

char *gt_command_install(struct gt_packages *packages, const struct gt_package *like,
			 enum gt_install how, const char *const *specs)
{
	bool is_known = packages && like,
	     is_conda = is_known && gt_packages_in_conda(packages, like);
	g_autofree char *start =
		is_conda ? conda_command(packages, how)
			 : pip_command(packages, is_known && gt_packages_is_from_uv(packages, like),
				       how);
	GString *command = g_string_new(start);
	for (; *specs; specs++) {
		g_autofree char *word =
			is_conda ? conda_spec(packages, *specs) : gt_shell_word("", *specs);
		g_string_append_printf(command, " %s", word);
	}
	return g_string_free(command, FALSE);
}

char *gt_command_renew(struct gt_packages *packages, const struct gt_package *package,
		       enum gt_install how)
{
	g_autofree char *pinned = g_strconcat(package->name, "==", package->version, NULL);
	return gt_command_install(packages, package, how,
				  GT_SPECS(how == GT_INSTALL_NEWER ? package->name : pinned));
}

static bool is_among(const struct gt_rootfs *root, const char *entry, GPtrArray *paths)
{
	g_autofree char *real = gt_rootfs_resolve(root, *entry ? entry : ".");
	gt_each(char, path, paths) {
		g_autofree char *other = gt_rootfs_resolve(root, path);
		if ((real && g_strcmp0(real, other) == 0) ||
		    g_str_equal(entry, gt_text_basename(path)))
			return true;
	}
	return false;
}

char *gt_command_remove_paths(const struct gt_rootfs *root, char **environment,
			      const char *variable, GPtrArray *unwanted)
{
	const char *value = g_environ_getenv(environment, variable);
	g_auto(GStrv) entries = g_strsplit_set(
		value ? value : "", g_str_equal(variable, "LD_PRELOAD") ? ": " : ":;", -1);
	g_autoptr(GString) kept = g_string_new(NULL);
	for (char **entry = entries; *entry; entry++)
		if (**entry && !is_among(root, *entry, unwanted))
			g_string_append_printf(kept, "%s%s", kept->len ? ":" : "", *entry);
	g_autofree char *word = gt_shell_word("", kept->str);
	return kept->len ? g_strdup_printf("export %s=%s", variable, word)
			 : g_strconcat("unset ", variable, NULL);
}

char *gt_command_prepend_path(char **environment, const char *variable, const char *path)
{
	const char *value = g_environ_getenv(environment, variable);
	g_autofree char *word = gt_shell_word("", path);
	return value && *value ? g_strdup_printf("export %s=%s:\"$%s\"", variable, word, variable)
			       : g_strdup_printf("export %s=%s", variable, word);
}

char *gt_advise_command(char *command)
{
	g_autofree char *owned = command;
	return g_strdup_printf("Run `%s`.", owned);
}
