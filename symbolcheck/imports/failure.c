#include "symbolcheck/imports/failure.h"

#include "common/base/text.h"
#include "symbolcheck/causes/installed.h"
#include "symbolcheck/causes/known_libraries.h"

void gt_import_failure_free(struct gt_import_failure *failure)
{
	if (failure->owns_load)
		gt_load_free(failure->load);
	gt_finding_free(failure->finding);
	g_free(failure->path);
	g_free(failure);
}

struct gt_finding *gt_import_failure_explain(struct gt_import_failure *failure,
					     struct gt_packages *packages,
					     enum gt_severity severity)
{
	if (!failure->finding)
		failure->finding = gt_installed_explain(packages, failure->load);
	struct gt_finding *finding = gt_finding_copy(failure->finding);
	finding->severity = severity;
	if (*failure->path == '/')
		gt_text_replace(&finding->path, g_strdup(failure->path));
	return finding;
}

bool gt_import_failure_lacks_only_driver(const struct gt_import_failure *failure)
{
	if (!failure->is_external)
		return false;
	gt_each(struct gt_obstacle, missing, failure->load->missing_libraries)
		if (!gt_library_is_driver(missing->name))
			return false;
	return true;
}

void gt_import_failure_list_missing(const struct gt_import_failure *failure, GPtrArray *names)
{
	const struct gt_load *load = failure->load;
	if (!load)
		return;
	const GPtrArray *lists[] = { load->missing_libraries, load->missing_versions,
				     load->missing_symbols };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		gt_each(struct gt_obstacle, missing, lists[i])
			g_ptr_array_add(names, g_strdup(missing->name));
}
