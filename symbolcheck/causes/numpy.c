#include "symbolcheck/causes/numpy.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/versions.h"
#include "symbolcheck/causes/commands.h"
#include "symbolcheck/causes/contents.h"
#include "symbolcheck/causes/origin.h"

#define OLDEST_API "compiled against NumPy C-API version 0x%x (NumPy "

static bool uses_numpy(struct gt_dso *object)
{
	return gt_dso_uses(object, "PyCapsule_GetPointer") &&
	       gt_dso_section_contains(object, ".rodata", "_ARRAY_API");
}

/*
 * NumPy's headers compile import_array() into each user of its C API, with these strings. Only
 * those of NumPy 2 know the module's new name. Returns the range of NumPy that can work, or NULL.
 */
static char *numpy_range(struct gt_dso *object)
{
	size_t size = 0;
	const char *bytes = gt_dso_section_bytes(object, ".rodata", &size);
	if (!bytes || !gt_dso_section_contains(object, ".rodata", "_ARRAY_API is NULL pointer"))
		return NULL;
	if (!gt_dso_section_contains(object, ".rodata", "numpy._core._multiarray_umath"))
		return g_strdup("<2");
	const char *at = memmem(bytes, size, OLDEST_API, strlen(OLDEST_API));
	g_autofree char *message =
		at ? g_strndup(at, MIN(size - (size_t)(at - bytes), 2 * sizeof OLDEST_API)) : NULL;
	g_autofree char *oldest = gt_text_capture(message, "\\(NumPy (\\d+\\.\\d+)\\)");
	return oldest ? g_strconcat(">=", oldest, NULL) : NULL;
}

/* pybind11 and Rust's bindings have code of their own to find the C API, and check no version. */
static void note_old_bindings(const struct gt_load *load, const struct gt_loaded_dso *loaded)
{
	if (gt_dso_section_contains(loaded->object, ".rodata", "numpy._core") ||
	    !gt_dso_section_contains(loaded->object, ".rodata", "numpy.core.multiarray"))
		return;
	g_autofree char *what = g_strdup_printf("whether %s works with NumPy 2", loaded->name);
	gt_gap_add(load->process->system->gaps, what,
		   "its bindings are made for NumPy 1, and can misread arrays with no error",
		   "Install a newer build of it, or numpy<2.");
}

/* The packages that demand another NumPy are named too, so that pip picks other releases of them.
 */
static char *command_for(struct gt_packages *packages, const struct gt_package *numpy,
			 const char *range)
{
	g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(specs, g_strconcat("numpy", range, NULL));
	gt_each(struct gt_requirement, asked, gt_packages_requirements(packages))
		if (*range == '<' && asked->applies && !asked->by->is_conda_record &&
		    g_str_equal(asked->name, "numpy") &&
		    !gt_version_is_in("1.26.4", asked->range) && gt_packages_meet(packages, asked))
			gt_text_add_once(specs, asked->by->name);
	g_ptr_array_add(specs, NULL);
	return gt_command_install(packages, numpy, GT_INSTALL, (const char *const *)specs->pdata);
}

static struct gt_finding *explain(struct gt_packages *packages, const struct gt_load *load,
				  bool only_old, bool only_top)
{
	const struct gt_package *numpy = gt_packages_find(packages, "numpy");
	if (!numpy)
		return NULL;
	gt_each(struct gt_loaded_dso, loaded, load->added) {
		if ((only_top && loaded != load->top) || !uses_numpy(loaded->object))
			continue;
		g_autofree char *range = numpy_range(loaded->object);
		if (!range && gt_version_is_in(numpy->version, ">=2"))
			note_old_bindings(load, loaded);
		if (!range || (only_old && *range != '<') ||
		    gt_version_is_in(numpy->version, range))
			continue;
		g_autofree char *command = command_for(packages, numpy, range);
		bool is_old = *range == '<';
		struct gt_finding *finding = gt_finding_printf(
			"numpy-abi", GT_SEVERITY_ERROR,
			g_strdup_printf(
				"%s `%s`.",
				is_old ? "Unless a newer build of it is made for NumPy 2, run"
				       : "Run",
				command),
			"%s was built for NumPy %s%s, and NumPy %s is installed. It fails as soon "
			"as it uses NumPy.",
			loaded->name, is_old ? "1" : range + strlen(">="),
			is_old ? "" : " or later", numpy->version);
		if (loaded->place.root == packages->root)
			gt_origin_add_evidence(finding, packages, "file", loaded);
		gt_origin_add_requirements(finding, packages, "numpy");
		return finding;
	}
	return NULL;
}

struct gt_finding *gt_load_explain_numpy(struct gt_packages *packages, const struct gt_load *load)
{
	return explain(packages, load, false, false);
}

struct gt_finding *gt_load_explain_numpy_1(struct gt_packages *packages, const struct gt_load *load,
					   bool only_top)
{
	return explain(packages, load, true, only_top);
}
