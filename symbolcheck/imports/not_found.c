#include "symbolcheck/imports/not_found.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/versions.h"
#include "symbolcheck/causes/commands.h"
#include "symbolcheck/causes/origin.h"

enum {
	MOST_LINES = 1000
};

/* A zip file has the names of its members in plain text. One that is too large may hold anything.
 */
static bool archive_may_hold(const struct gt_packages *packages, const char *path, const char *name)
{
	if (!gt_rootfs_test(packages->root, path, G_FILE_TEST_IS_REGULAR))
		return false;
	size_t size = 0;
	g_autofree char *bytes = gt_rootfs_read(packages->root, path, &size),
			*package = g_strconcat(name, "/", NULL),
			*file = g_strconcat(name, ".py", NULL);
	return !bytes || memmem(bytes, size, package, strlen(package)) ||
	       memmem(bytes, size, file, strlen(file));
}

/* A line of a .pth file is a path, or code that mostly imports a hook. */
static bool line_may_supply(const struct gt_packages *packages, const char *site, const char *line,
			    const char *name)
{
	g_autofree char *hook = gt_text_capture(line, "^import\\s+(\\w+)");
	g_autofree char *path = hook ? g_strdup_printf("%s/%s.py", site, hook)
				     : g_canonicalize_filename(line, site);
	if (!hook)
		return archive_may_hold(packages, path, name);
	g_autofree char *text = gt_rootfs_read(packages->root, path, NULL);
	g_autofree char *all = g_strconcat(line, "\n", text, NULL),
			*quoted = g_strdup_printf("['\"](%s)['\"]", name);
	g_autofree char *found = gt_text_capture(all, quoted);
	return found || GT_MATCHES(line, "*sys.path.*");
}

bool gt_not_found_may_be_supplied(const struct gt_packages *packages, const char *name)
{
	gt_each(char, site, packages->sites) {
		if (archive_may_hold(packages, site, name))
			return true;
		g_autoptr(GPtrArray) files = gt_rootfs_list(packages->root, site, "*.pth");
		gt_each(char, file, files) {
			g_autofree char *text = gt_rootfs_read(packages->root, file, NULL);
			g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", MOST_LINES);
			for (char **line = lines; *line; line++)
				if (line_may_supply(packages, site, g_strchomp(*line), name))
					return true;
		}
	}
	return false;
}

static struct gt_finding *explain_uninstalled(struct gt_packages *packages,
					      const struct gt_python_module *importer,
					      const struct gt_python_module *top)
{
	g_autofree char *name = gt_package_name_normal(top->name, SIZE_MAX);
	gt_each(struct gt_requirement, asked, gt_packages_requirements(packages)) {
		if (!asked->applies || asked->by->is_conda_record ||
		    !g_str_equal(asked->name, name) || gt_packages_target(packages, asked) ||
		    asked->by != gt_packages_owner(packages, importer->path))
			continue;
		if (gt_not_found_may_be_supplied(packages, top->name))
			return NULL;
		g_autofree char *spec = g_strconcat(asked->name, asked->range, NULL);
		struct gt_finding *finding = gt_finding_printf(
			"module-not-found", GT_SEVERITY_ERROR,
			gt_advise_command(gt_command_install(packages, asked->by, GT_INSTALL,
							     GT_SPECS(spec))),
			"%s imports %s, which is not installed.", importer->name, top->name);
		gt_origin_add_requirements(finding, packages, name);
		return finding;
	}
	return NULL;
}

static struct gt_finding *explain_lost(struct gt_packages *packages,
				       const struct gt_python_module *importer,
				       const struct gt_python_module *target)
{
	const struct gt_package *owner =
		target->tree == importer->tree ? gt_packages_owner(packages, importer->path) : NULL;
	g_autofree char *start = g_strconcat(target->name, ".", NULL);
	g_strdelimit(start, ".", '/')[strlen(start) - 1] = '.';
	if (!owner || !gt_packages_record_has(packages, owner, start))
		return NULL;
	return gt_finding_printf("module-not-found", GT_SEVERITY_ERROR,
				 gt_origin_advise_again(packages, owner),
				 "%s imports %s, whose file is gone although %s %s installed it.",
				 importer->name, target->name, owner->name, owner->version);
}

struct gt_finding *gt_not_found_explain_import(struct gt_packages *packages,
					       const struct gt_python_module *importer,
					       const struct gt_python_module *target)
{
	while (target->parent && target->parent->kind == GT_MODULE_ABSENT)
		target = target->parent;
	if (!target->parent)
		return explain_uninstalled(packages, importer, target);
	return target->parent->directories->len ? explain_lost(packages, importer, target) : NULL;
}

struct gt_finding *gt_not_found_explain_named(struct gt_packages *packages,
					      const struct gt_python_module *module)
{
	struct gt_finding *finding =
		gt_finding_printf("module-not-found", GT_SEVERITY_ERROR,
				  g_strdup_printf("Install the package that has %s, or name the "
						  "right environment with --against.",
						  module->name),
				  "There is no module %s in this environment.", module->name);
	gt_each(char, site, packages->sites)
		gt_finding_add_evidence(finding, "Looked in %s.", site);
	return finding;
}

struct gt_finding *gt_not_found_explain_tag(struct gt_packages *packages,
					    const struct gt_python_module *module)
{
	return gt_finding_printf(
		"runtime-version-skew", GT_SEVERITY_ERROR,
		gt_origin_advise_again(packages, gt_packages_owner(packages, module->path)),
		"%s is there only as %s, which is for another Python than %s.", module->name,
		gt_text_basename(module->path), packages->python_version);
}
