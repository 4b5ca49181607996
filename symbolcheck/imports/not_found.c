#include "symbolcheck/imports/not_found.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/versions.h"
#include "symbolcheck/causes/commands.h"
#include "symbolcheck/causes/origin.h"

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
