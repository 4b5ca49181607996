#include "alignment/survey.h"

#include "alignment/causes.h"
#include "alignment/limits.h"

static void place_free(void *data)
{
	struct gt_place *place = data;
	g_free(place->module);
	g_free(place->function);
	g_free(place->file);
	g_free(place);
}

struct gt_site *gt_site_new(void)
{
	struct gt_site *site = g_new0(struct gt_site, 1);
	site->stack = g_ptr_array_new_with_free_func(place_free);
	site->pid = site->kernel_mode = GT_ABSENT;
	return site;
}

void gt_site_free(struct gt_site *site)
{
	if (!site)
		return;
	g_ptr_array_unref(site->stack);
	g_free(site->region_name);
	g_free(site->assembly);
	g_free(site->process);
	g_free(site);
}

void gt_site_count(struct gt_site *site, int64_t hits, enum gt_outcome outcome)
{
	site->hits += hits;
	site->outcome = MAX(site->outcome, outcome);
}

struct gt_place *gt_site_add_place(struct gt_site *site)
{
	struct gt_place *place = g_new0(struct gt_place, 1);
	g_ptr_array_add(site->stack, place);
	return place;
}

struct gt_survey *gt_survey_new(const char *method)
{
	struct gt_survey *survey = g_new(struct gt_survey, 1);
	*survey = (struct gt_survey){
		.sites = g_ptr_array_new_with_free_func((GDestroyNotify)gt_site_free),
		.gaps = g_ptr_array_new_with_free_func((GDestroyNotify)gt_gap_free),
		.findings = g_ptr_array_new_with_free_func((GDestroyNotify)gt_finding_free),
		.method = method,
		.wait_status = GT_ABSENT,
		.by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	return survey;
}

void gt_survey_free(struct gt_survey *survey)
{
	if (!survey)
		return;
	g_ptr_array_unref(survey->sites);
	g_ptr_array_unref(survey->gaps);
	g_ptr_array_unref(survey->findings);
	g_hash_table_unref(survey->by_key);
	gt_site_free(survey->illegal);
	g_free(survey->output);
	g_free(survey);
}

struct gt_site *gt_survey_site(struct gt_survey *survey, const char *key)
{
	struct gt_site *site = g_hash_table_lookup(survey->by_key, key);
	if (site)
		return site;
	if (survey->sites->len == GT_MAX_SITES) {
		gt_gap_add(survey->gaps, "further sites", "there are more than aligntrap keeps",
			   "fix those that are listed and look again");
		return NULL;
	}
	site = gt_site_new();
	g_ptr_array_add(survey->sites, site);
	g_hash_table_insert(survey->by_key, g_strdup(key), site);
	return site;
}

static int worst_first(const void *a, const void *b)
{
	const struct gt_site *left = *(void *const *)a, *right = *(void *const *)b;
	int order = (int)gt_site_severity(left) - (int)gt_site_severity(right);
	return order ? order
		     : (right->outcome == GT_OUTCOME_SIGNALLED) -
			       (left->outcome == GT_OUTCOME_SIGNALLED);
}

void gt_survey_conclude(struct gt_survey *survey)
{
	g_ptr_array_sort(survey->sites, worst_first);
	gt_each(struct gt_site, site, survey->sites)
		g_ptr_array_add(survey->findings, gt_site_finding(site));
}
