#include "common/base/text.h"
#include "preflight/registered.h"
#include "symbolcheck/causes/numpy.h"
#include "ui/opcheck/view.h"

enum {
	GAPS_SHOWN = 10,
	NAMES_SHOWN = 12,
};

static char *trait_cell(const struct gt_fingerprint *fingerprint, enum gt_trait trait)
{
	return fingerprint->values[trait] ? g_strdup_printf("%s (%s)", fingerprint->values[trait],
							    fingerprint->evidence[trait])
					  : g_strdup("-");
}

static void put_fingerprints(struct gt_page *page, const struct gt_plugin_result *result)
{
	if (!result->runtime)
		return;
	const struct gt_fingerprint *plugin = &result->fingerprint,
				    *runtime = &result->runtime->fingerprint;
	g_autoptr(GPtrArray) rows = gt_page_rows_new();
	g_ptr_array_add(rows, GT_ROW(g_strdup("Built with"), g_strdup("plugin"),
				     g_strdup(result->runtime->core ? result->runtime->core->name
								    : "runtime")));
	for (enum gt_trait trait = 0; trait < GT_TRAITS; trait++)
		if (plugin->values[trait] || runtime->values[trait])
			g_ptr_array_add(rows, GT_ROW(g_strdup(gt_trait_names[trait].label),
						     trait_cell(plugin, trait),
						     trait_cell(runtime, trait)));
	gt_page_end_line(page);
	gt_page_table(page, "  ", rows);
}

static void put_registered(struct gt_page *page, const struct gt_plugin_result *result)
{
	g_autoptr(gt_registered) registered = gt_registered_new(result);
	if (!registered)
		return;
	g_autofree char *list = gt_text_list(registered->ops, NAMES_SHOWN);
	gt_page_line(page, GT_PLAIN, "  New ops: %s", registered->ops->len ? list : "none");
	size_t count = registered->kernels->len;
	for (size_t i = 0; i < MIN(count, NAMES_SHOWN); i++)
		gt_page_line(page, GT_PLAIN, "  New kernel: %s on %s",
			     (char *)registered->kernel_ops->pdata[i],
			     (char *)registered->kernels->pdata[i]);
	if (count > NAMES_SHOWN)
		gt_page_line(page, GT_DIM, "  %zu more kernels are in --json.",
			     count - NAMES_SHOWN);
}

static const char *outcome_of(const struct gt_plugin_result *result)
{
	const struct gt_finding *first = gt_at(result->findings, 0);
	if (first && g_str_equal(first->id, GT_NUMPY_ABI))
		return "will not work";
	if (result->after)
		return result->loads ? "loaded" : "did not load";
	if (result->loads)
		return result->is_untried ? "shows no fault in its files, but could not be loaded"
					  : "will load";
	return gt_findings_have(result->findings, GT_SEVERITY_ERROR)
		       ? "will not load"
		       : "is optional, and is not available";
}

static void put_result(struct gt_page *page, const struct gt_plugin_result *result)
{
	const char *outcome = outcome_of(result);
	gt_page_line(page,
		     gt_findings_have(result->findings, GT_SEVERITY_ERROR) ? GT_RED
		     : result->loads && !result->is_untried		   ? GT_GREEN
									   : GT_YELLOW,
		     "%s %s%s%s.", result->path, outcome, result->runtime ? " in " : "",
		     result->runtime ? result->runtime->name : "");
	gt_each(struct gt_finding, finding, result->findings)
		gt_report_finding(page, "  ", finding);
	put_registered(page, result);
}

static void put_summary(struct gt_page *page, const struct gt_batch *batch)
{
	unsigned failing = 0, warned = 0, optional = 0, untried = 0, total = batch->results->len;
	gt_each(struct gt_plugin_result, result, batch->results) {
		bool has_error = gt_findings_have(result->findings, GT_SEVERITY_ERROR);
		failing += has_error;
		optional += !result->loads && !has_error;
		untried += result->is_untried;
		warned += result->loads && gt_findings_have(result->findings, GT_SEVERITY_WARNING);
	}
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	gt_each(struct gt_simulated_runtime, runtime, batch->runtimes)
		g_ptr_array_add(names, runtime->name);
	g_autofree char *runtimes = gt_text_list(names, NAMES_SHOWN);
	if (failing)
		gt_page_put(page, GT_RED, "%u of %u libraries will not load in %s.", failing, total,
			    runtimes);
	else if (untried)
		gt_page_put(page, GT_YELLOW,
			    "The files show no fault, but %u of %u libraries could not be loaded "
			    "in %s.",
			    untried, total, runtimes);
	else if (optional)
		gt_page_put(page, GT_GREEN,
			    "All libraries will load in %s, but for %u optional ones of the %u.",
			    runtimes, optional, total);
	else
		gt_page_put(page, GT_GREEN, "All %u libraries will load in %s.", total, runtimes);
	if (warned)
		gt_page_put(page, GT_YELLOW, " Of those that load, %u %s warnings.", warned,
			    warned == 1 ? "has" : "have");
	gt_page_end_line(page);
}

static bool have_same_causes(const struct gt_plugin_result *a, const struct gt_plugin_result *b)
{
	bool same = a->findings->len == b->findings->len && a->loads == b->loads &&
		    !(a->after && a->loads);
	for (unsigned i = 0; same && i < a->findings->len; i++) {
		const struct gt_finding *left = a->findings->pdata[i],
					*right = b->findings->pdata[i];
		same = g_str_equal(left->id, right->id) && left->severity == right->severity &&
		       g_str_equal(left->advice, right->advice);
	}
	return same;
}

static void put_groups(struct gt_page *page, const GPtrArray *results)
{
	g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_plugin_result, result, results) {
		if ((!result->findings->len && !result->after) ||
		    !g_hash_table_add(reported, result))
			continue;
		gt_page_end_line(page);
		put_result(page, result);
		g_autoptr(GPtrArray) others = g_ptr_array_new();
		gt_each(struct gt_plugin_result, other, results)
			if (have_same_causes(result, other) && g_hash_table_add(reported, other))
				g_ptr_array_add(others, (char *)gt_text_basename(other->path));
		if (others->len) {
			g_autofree char *list = gt_text_list(others, NAMES_SHOWN);
			gt_page_line(page, GT_PLAIN, "  The same goes for %s.", list);
		}
	}
}

void gt_view_batch(struct gt_page *page, const struct gt_batch *batch, const GPtrArray *findings)
{
	if (batch->results->len > 1) {
		put_summary(page, batch);
		put_groups(page, batch->results);
	} else {
		put_result(page, batch->results->pdata[0]);
		if (findings->len)
			put_fingerprints(page, batch->results->pdata[0]);
	}
	gt_report_gaps(page, batch->gaps, GAPS_SHOWN);
	gt_report_advice(page, findings);
}

void gt_view_explanation(struct gt_page *page, const struct gt_explanation *explanation,
			 const GPtrArray *gaps)
{
	if (explanation->result) {
		put_result(page, explanation->result);
		put_fingerprints(page, explanation->result);
	} else {
		if (explanation->symbol) {
			gt_page_put(page, GT_BOLD, "%s is missing", explanation->readable);
			if (explanation->runtime)
				gt_page_put(page, GT_BOLD, ". In %s:", explanation->runtime->name);
			else
				gt_page_put(page, GT_BOLD, ". The likeliest cause comes first:");
			gt_page_end_line(page);
		}
		gt_each(struct gt_finding, finding, explanation->findings)
			gt_report_finding(page, explanation->symbol ? "  " : "", finding);
	}
	gt_report_gaps(page, gaps, GAPS_SHOWN);
	gt_report_advice(page, explanation->findings);
}
