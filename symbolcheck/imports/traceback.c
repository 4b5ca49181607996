#include "symbolcheck/imports/traceback.h"

#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/causes/dlerror.h"

enum {
	MOST_PACKAGES = 8
};

/* The innermost package comes first, as it is nearest to the error. */
static GPtrArray *packages_in(const char *text, char **site)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GRegex) pattern =
		g_regex_new("(?<![^\\s\"'(])(/[^\\s\"']{1,1024}?-packages)/([A-Za-z_]\\w{0,255})",
			    G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 2);
		gt_text_replace(site, g_match_info_fetch(match, 1));
		if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
			g_ptr_array_insert(names, 0, g_steal_pointer(&name));
		g_ptr_array_set_size(names, (int)MIN(names->len, MOST_PACKAGES));
	}
	return names;
}

/* The error may come from another machine, so a failure here counts only if it is the same. */
static bool fails_alike(const struct gt_import_result *result, const char *text)
{
	if (result->loads)
		return false;
	g_autofree char *symbol = gt_dlerror_symbol(text);
	gt_each(char, name, result->missing)
		if (symbol ? g_str_equal(symbol, name) : strstr(text, name) != NULL)
			return true;
	const struct gt_finding *ours = result->findings->pdata[0];
	struct gt_finding *pasted = symbol ? NULL : gt_dlerror_explain(text);
	bool is_alike =
		pasted && (g_str_equal(pasted->id, "extension-not-loaded")
				   ? result->may_fail_late
				   : !result->missing->len && g_str_equal(pasted->id, ours->id));
	gt_finding_free(pasted);
	return is_alike;
}

struct gt_imports_report *gt_traceback_reproduce(struct gt_batch *batch, const char *python,
						 const char *text)
{
	g_autofree char *site = NULL;
	g_autoptr(GPtrArray) names = packages_in(text, &site);
	if (!site || (!python && !gt_rootfs_test(batch->root, site, G_FILE_TEST_IS_DIR)))
		return NULL;
	g_autoptr(gt_imports_report) report =
		gt_imports_report_new(batch, python ? python : site, NULL);
	for (unsigned i = 0; report && i < names->len; i++) {
		if (gt_imports_report_check(report, (char *[]){ names->pdata[i], NULL }, NULL) &&
		    fails_alike(report->results->pdata[0], text))
			return g_steal_pointer(&report);
		g_ptr_array_set_size(report->results, 0);
		g_ptr_array_set_size(batch->gaps, 0);
	}
	return NULL;
}
