#include "symbolcheck/imports/imports.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/python.h"
#include "symbolcheck/causes/commands.h"
#include "symbolcheck/causes/installed.h"
#include "symbolcheck/causes/origin.h"
#include "symbolcheck/imports/not_found.h"
#include "symbolcheck/imports/parts.h"
#include "symbolcheck/loader/bind.h"

static void result_free(void *data)
{
	struct gt_import_result *result = data;
	g_free(result->name);
	g_ptr_array_unref(result->findings);
	g_ptr_array_unref(result->missing);
	g_ptr_array_unref(result->failing_files);
	g_free(result);
}

/* A site-packages directory leads to its Python even if it holds no framework. */
static struct gt_installation *find_python(struct gt_batch *batch, const char *python,
					   GError **error)
{
	g_autofree char *path =
		python ? g_canonicalize_filename(python, batch->root->image ? "/" : NULL) : NULL;
	g_autofree char *of_site = path && g_str_has_suffix(path, "-packages")
					   ? gt_python_env_of_site(batch->root, path)
					   : NULL;
	g_autoptr(gt_installation) installation = gt_installation_find(
		batch->root, of_site ? of_site : python, batch->settings, NULL, error);
	if (installation && (!installation->is_python || !installation->program)) {
		gt_fail(error, GT_ERROR_FORMAT,
			"%s is no Python environment; name a Python or its prefix with --against",
			installation->given);
		return NULL;
	}
	return g_steal_pointer(&installation);
}

struct gt_imports_report *gt_imports_report_new(struct gt_batch *batch, const char *python,
						GError **error)
{
	g_autoptr(gt_imports_report) report = g_new0(struct gt_imports_report, 1);
	report->batch = batch;
	report->results = g_ptr_array_new_with_free_func(result_free);
	const struct gt_installation *installation = report->installation =
		find_python(batch, python, error);
	struct gt_dso *program = installation ? gt_system_open(batch->system, batch->root,
							       installation->program, true, error)
					      : NULL;
	if (!program)
		return NULL;
	report->process = gt_simulated_process_new(batch->system, program->machine,
						   installation->environment);
	report->packages = gt_packages_of(installation, &program->machine);
	report->finder = gt_finder_new(report->packages);
	struct gt_load *start = gt_simulated_process_start(
		report->process, gt_loaded_dso_new(program, batch->root, installation->program));
	report->no_start = gt_installed_explain_start(report->packages, start);
	return g_steal_pointer(&report);
}

void gt_imports_report_free(struct gt_imports_report *report)
{
	if (!report)
		return;
	g_ptr_array_unref(report->results);
	gt_finding_free(report->no_start);
	gt_finder_free(report->finder);
	gt_packages_free(report->packages);
	gt_simulated_process_free(report->process);
	gt_installation_free(report->installation);
	g_free(report);
}

/* Most unmet requirements are harmless. Those on native code may strike after it has loaded. */
static void check_requirements(const struct gt_imports_report *report,
			       struct gt_import_result *result)
{
	struct gt_packages *packages = report->packages;
	gt_each(struct gt_requirement, asked, gt_packages_requirements(packages)) {
		const struct gt_package *target = asked->by == result->package && asked->applies
							  ? gt_packages_target(packages, asked)
							  : NULL;
		if (!target || gt_packages_meet(packages, asked) ||
		    !GT_MATCHES(asked->name, "torch", "tensorflow", "jaxlib", "numpy", "protobuf",
				"ml-dtypes", "nvidia-*"))
			continue;
		// JAX compares the version of jaxlib with this range, and refuses to import.
		bool is_fatal = g_str_equal(result->package->name, "jax") &&
				g_str_equal(asked->name, "jaxlib");
		g_autofree char *spec = g_strconcat(target->name, asked->range, NULL);
		char *command =
			GT_MATCHES(asked->name, "torch", "tensorflow")
				? gt_origin_match_framework(packages, asked->by, target)
				: gt_command_install(packages, target, GT_INSTALL, GT_SPECS(spec));
		g_ptr_array_add(
			result->findings,
			gt_finding_printf("requirement-unmet",
					  is_fatal ? GT_SEVERITY_ERROR : GT_SEVERITY_WARNING,
					  gt_advise_command(command),
					  "%s %s asks for %s%s, but %s is installed.",
					  asked->by->name, asked->by->version, asked->name,
					  asked->range, target->version));
		result->loads &= !is_fatal;
	}
}

static bool is_built_in(const struct gt_imports_report *report, const char *name)
{
	g_autofree char *entry = g_strconcat("PyInit_", name, NULL);
	return GT_MATCHES(name, "sys", "builtins", "marshal", "os.path") ||
	       gt_load_provider(report->process->loads->pdata[0], entry);
}

static void check_found(struct gt_imports_report *report, const struct gt_python_module *module,
			struct gt_import_result *result)
{
	g_autoptr(gt_importer) importer =
		gt_importer_new(report->batch, report->packages, report->finder, report->process);
	struct gt_import_failure *failure = gt_importer_import(importer, module->name);
	if (failure) {
		g_ptr_array_add(
			result->findings,
			gt_import_failure_explain(failure, report->packages, GT_SEVERITY_ERROR));
		gt_import_failure_list_missing(failure, result->missing);
		result->is_origin = module->tree &&
				    g_str_has_prefix(failure->path, module->tree->path) &&
				    failure->path[strlen(module->tree->path)] == '/';
		result->may_fail_late = failure->may_be_late;
		return;
	}
	result->loads = true;
	result->is_unseen = module->kind == GT_MODULE_ABSENT;
	if (result->is_unseen)
		gt_gap_add(report->batch->gaps, module->name,
			   "it has no file, but its package, a zip file or an import hook may "
			   "supply it",
			   "Use --load.");
	if (module->directories->len && module->tree &&
	    g_str_equal(module->tree->path, module->directories->pdata[0]))
		gt_parts_check(importer, module, result->findings, result->failing_files);
	if (gt_findings_have(result->findings, GT_SEVERITY_ERROR) &&
	    !g_hash_table_contains(importer->working, module->tree)) {
		result->loads = false;
		result->may_fail_late = result->is_origin = true;
		return;
	}
	check_requirements(report, result);
}

static void check_module(struct gt_imports_report *report, const char *name)
{
	const struct gt_python_module *module = gt_finder_find(report->finder, name), *top = module;
	while (top->parent && (top->parent->path || top->parent->kind == GT_MODULE_ABSENT))
		top = top->parent;
	struct gt_import_result *result = g_new0(struct gt_import_result, 1);
	result->name = g_strdup(name);
	result->package = top->path ? gt_packages_owner(report->packages, top->path) : NULL;
	result->findings = gt_findings_new();
	result->missing = g_ptr_array_new_with_free_func(g_free);
	result->failing_files = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(report->results, result);
	if (report->no_start)
		g_ptr_array_add(result->findings, gt_finding_copy(report->no_start));
	else if (is_built_in(report, name))
		result->loads = true;
	else if (top->kind == GT_MODULE_ABSENT &&
		 (top->parent || !gt_not_found_may_be_supplied(report->packages, top->name)))
		g_ptr_array_add(result->findings,
				gt_not_found_explain_named(report->packages, module));
	else
		check_found(report, module, result);
	gt_findings_sort(result->findings);
}

bool gt_imports_report_check(struct gt_imports_report *report, char **names, GError **error)
{
	g_autoptr(GPtrArray) wanted = *names ? g_ptr_array_new_with_free_func(g_free)
					     : gt_finder_native_modules(report->finder);
	for (; *names; names++)
		gt_text_add_once(wanted, *names);
	if (!wanted->len && report->no_start)
		g_ptr_array_add(wanted, g_strdup("sys"));
	gt_each(char, name, wanted)
		if (!report->batch->system->starved)
			check_module(report, name);
	return gt_batch_settle(report->batch, error);
}

GPtrArray *gt_imports_report_findings(const struct gt_imports_report *report)
{
	GPtrArray *findings = g_ptr_array_new();
	gt_each(struct gt_import_result, result, report->results)
		g_ptr_array_extend(findings, result->findings, NULL, NULL);
	gt_findings_sort(findings);
	return findings;
}
