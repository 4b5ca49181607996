#include "symbolcheck/causes/pasted_package.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/framework_files.h"
#include "symbolcheck/causes/commands.h"
#include "symbolcheck/causes/dlerror.h"
#include "symbolcheck/causes/known_libraries.h"

char *gt_pasted_package_of(const char *path)
{
	g_autofree char *plain = path ? g_canonicalize_filename(path, "/") : NULL;
	return gt_text_capture(plain, "/(?:site|dist)-packages/([A-Za-z_]\\w*)");
}

static void explain_library(const char *library, const char *symbol, GPtrArray *findings)
{
	g_autofree char *wheel = gt_library_wheel(library, 0);
	const char *family = wheel ? wheel : gt_library_wheel_family(library);
	g_autofree char *release = gt_text_capture(symbol, "_(\\d\\d_\\d+)$");
	g_autofree char *spec =
		wheel && release ? g_strconcat(wheel, ">=", g_strdelimit(release, "_", '.'), NULL)
				 : NULL;
	g_autofree char *command =
		spec ? gt_command_install(NULL, NULL, GT_INSTALL, GT_SPECS(spec)) : NULL;
	g_ptr_array_add(
		findings,
		gt_finding_printf(
			"library-shadowed", GT_SEVERITY_ERROR,
			g_strdup("Try the import after `unset LD_LIBRARY_PATH LD_PRELOAD`. If it "
				 "then works, take the old copy's directory out of them."),
			"The %s that was loaded is too old. Most often, a copy on LD_LIBRARY_PATH "
			"hides the environment's own.",
			library));
	g_ptr_array_add(
		findings,
		gt_finding_printf(
			"dependency-version-skew", GT_SEVERITY_WARNING,
			command ? g_strdup_printf("If not, run `%s`.", command)
				: g_strdup_printf("If not, run `python -m pip check`, and install "
						  "the version of %s that it names.",
						  family ? family : "its package"),
			"Or the environment's own %s is older than the package was built for.",
			library));
}

bool gt_pasted_package_explain_library(const char *text, const char *symbol, GPtrArray *findings)
{
	const struct gt_known_symbol *known = gt_known_symbol_find(symbol);
	if (known && known->spec) {
		g_ptr_array_add(
			findings,
			gt_finding_printf("dependency-version-skew", GT_SEVERITY_ERROR,
					  g_strdup_printf("Run `conda install '%s'`, or `python -m "
							  "pip install '%s'` outside conda.",
							  known->spec, known->spec),
					  "%s", known->fact));
		return true;
	}
	g_autofree char *version = gt_dlerror_symbol_version(text);
	if (!known && !version)
		return false;
	g_autofree char *other = g_strconcat("library with the version ", version, NULL);
	explain_library(GT_MATCHES(version, "lib*.so*") ? version
			: known				? known->library
							: other,
			symbol, findings);
	return true;
}

void gt_pasted_package_adapt(const char *package, const char *symbol, GPtrArray *findings)
{
	const struct gt_framework_files *framework = gt_framework_files_of_symbol(symbol);
	bool is_python = GT_MATCHES(symbol, "Py[A-Z_]*", "_Py*");
	bool is_foreign = framework && !gt_glob_matches(package, framework->packages);
	char *advice =
		is_foreign ? g_strdup_printf(
				     "Install the release of %s that is made for your %s: `python "
				     "-m pip check` names the version that it asks for.",
				     package, framework->name)
			   : g_strdup_printf("Install %s again with `python -m pip install "
					     "--force-reinstall`, and try the import after `unset "
					     "LD_LIBRARY_PATH LD_PRELOAD`.",
					     package);
	for (unsigned i = findings->len; i-- > 0;) {
		struct gt_finding *finding = findings->pdata[i];
		if (GT_MATCHES(finding->id, "not-linked", "symbol-defined-nowhere", "typeinfo",
			       "runtime-version-skew"))
			g_ptr_array_remove_index(findings, i);
		else if (!g_str_equal(finding->id, "hidden-by-runtime"))
			gt_text_replace(&finding->advice, g_strdup(advice));
	}
	// The other causes are all ways in which two releases differ.
	bool leads = framework || is_python || !findings->len;
	struct gt_finding *skew = gt_finding_printf(
		framework || is_python ? "runtime-version-skew" : "dependency-version-skew",
		leads ? GT_SEVERITY_ERROR : GT_SEVERITY_WARNING, advice,
		"%s was built for another version of %s than the one that it got.", package,
		is_python    ? "Python"
		: is_foreign ? framework->name
			     : "one of its libraries");
	gt_each(struct gt_finding, finding, findings)
		finding->severity = leads ? GT_SEVERITY_WARNING : finding->severity;
	g_ptr_array_insert(findings, leads ? 0 : -1, skew);
}
