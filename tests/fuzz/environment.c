/*
 * A Python environment in /env: pip's and conda's records, sources and extensions, and the check of
 * its imports. The text before the first file is a pasted traceback.
 */
#include "symbolcheck/imports/traceback.h"
#include "tests/fuzz/files.h"

static const char python[] = "/env/bin/python3";

static void read_records(struct gt_packages *packages)
{
	gt_each(struct gt_requirement, requirement, gt_packages_requirements(packages)) {
		gt_packages_meet(packages, requirement);
		gt_packages_in_conda(packages, requirement->by);
		gt_packages_is_from_uv(packages, requirement->by);
		gt_packages_record_has(packages, requirement->by, requirement->name);
	}
	g_ptr_array_unref(gt_packages_find_library(packages, "libstdc++.so.6"));
}

bool fuzz(struct input input)
{
	char *none[] = { NULL };
	g_autoptr(gt_batch) batch = gt_batch_new(&input_as_files(input)->root, python, none);
	GError *error = NULL;
	g_autoptr(gt_imports_report) report = gt_imports_report_new(batch, python, &error);
	bool is_checked = report && gt_imports_report_check(report, none, &error);
	accepted(is_checked, &error);
	if (!is_checked)
		return false;
	read_records(report->packages);

	g_autofree char *pasted = g_utf8_make_valid((const char *)input.bytes, (gssize)input.size);
	gt_imports_report_free(gt_traceback_reproduce(batch, python, pasted));
	return report->results->len;
}
