#include "ui/graphtop/view/registry.h"

#include "common/base/text.h"

enum {
	MOST_OPS = 20,
	MOST_ITEMS = 4,
};

static unsigned count_kernels(const struct gt_registry *registry)
{
	unsigned count = 0;
	gt_each(struct gt_op, op, registry->ops)
		count += op->kernels->len;
	return count;
}

void gt_view_registry(struct gt_page *page, const struct gt_registry *registry, const char *path)
{
	g_autofree char *devices = gt_text_list(registry->devices, UINT_MAX);
	gt_page_line(page, GT_PLAIN, "Saved %u ops and %u kernels of %s (%s%s) to %s.",
		     registry->ops->len, count_kernels(registry), registry->runtime, devices,
		     registry->family != GT_FAMILY_TENSORFLOW ? ""
		     : registry->uses_onednn		      ? ", oneDNN on"
							      : ", oneDNN off",
		     path);
}

json_t *gt_view_runtime_json(const struct gt_registry *registry)
{
	return json_pack("{ss so sb}", "name", registry->runtime, "devices",
			 gt_report_texts_json(registry->devices), "onednn", registry->uses_onednn);
}

json_t *gt_view_registry_json(const struct gt_registry *registry, const char *path)
{
	g_autoptr(GPtrArray) no_gaps = g_ptr_array_new();
	json_t *json = gt_report_json("graphtop-registry-saved", NULL, no_gaps);
	gt_json_put(json, "path", gt_json_text(path));
	gt_json_put(json, "runtime", gt_view_runtime_json(registry));
	gt_json_put(json, "ops", json_integer(registry->ops->len));
	gt_json_put(json, "kernels", json_integer(count_kernels(registry)));
	return json;
}

static char *describe(const struct gt_op_diff *diff, unsigned most)
{
	if (diff->is_whole_op)
		return g_strdup("the op");
	GString *text = g_string_new(NULL);
	const GPtrArray *lists[] = { diff->kernels, diff->attributes };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		if (lists[i]->len)
			g_string_append_printf(text, "%s%s ", text->len ? ". " : "",
					       i ? "attributes:" : "kernels:");
		for (unsigned j = 0; j < MIN(lists[i]->len, most); j++)
			g_string_append_printf(text, "%s%s", j ? "; " : "",
					       (char *)lists[i]->pdata[j]);
		if (lists[i]->len > most)
			g_string_append_printf(text, " and %u more", lists[i]->len - most);
	}
	return g_string_free(text, FALSE);
}

static char *summarise(const struct gt_registry_side *side)
{
	unsigned ops = 0, kernels = 0, attributes = 0;
	gt_each(struct gt_op_diff, diff, side->lacks) {
		ops += diff->is_whole_op;
		kernels += diff->kernels->len;
		attributes += diff->attributes->len;
	}
	if (!side->lacks->len)
		return g_strdup_printf("%s (%s) lacks nothing", side->path,
				       side->registry->runtime);
	return g_strdup_printf("%s (%s) lacks %u op%s and, of other ops, %u kernel%s and %u "
			       "attribute%s or value%s",
			       side->path, side->registry->runtime, ops, ops == 1 ? "" : "s",
			       kernels, kernels == 1 ? "" : "s", attributes,
			       attributes == 1 ? "" : "s", attributes == 1 ? "" : "s");
}

static void put_lacks(struct gt_page *page, const struct gt_registry_side *side, bool all)
{
	g_autoptr(GPtrArray) rows = gt_page_rows_new();
	gt_each(struct gt_op_diff, diff, side->lacks)
		if (all || rows->len < MOST_OPS)
			g_ptr_array_add(rows, GT_ROW(g_strdup(diff->op),
						     describe(diff, all ? UINT_MAX : MOST_ITEMS)));
	gt_page_end_line(page);
	gt_page_line(page, GT_BOLD, "Not in %s:", side->path);
	gt_page_table(page, "  ", rows);
	if (rows->len < side->lacks->len)
		gt_page_line(page, GT_DIM, "  %u more ops are in --all.",
			     side->lacks->len - rows->len);
}

void gt_view_registry_diff(struct gt_page *page, const struct gt_registry_side sides[2], bool all)
{
	for (int i = 0; i < 2; i++) {
		g_autofree char *summary = summarise(&sides[i]);
		gt_page_line(page, GT_BOLD, "%s.", summary);
	}
	for (int i = 0; i < 2; i++)
		if (sides[i].lacks->len)
			put_lacks(page, &sides[i], all);
}

static json_t *side_json(const struct gt_registry_side *side)
{
	json_t *lacks = json_array();
	gt_each(struct gt_op_diff, diff, side->lacks)
		json_array_append_new(lacks, json_pack("{ss sb so so}", "op", diff->op, "whole_op",
						       diff->is_whole_op, "kernels",
						       gt_report_texts_json(diff->kernels), "attrs",
						       gt_report_texts_json(diff->attributes)));
	return json_pack("{so so so}", "path", gt_json_text(side->path), "runtime",
			 gt_view_runtime_json(side->registry), "lacks", lacks);
}

json_t *gt_view_registry_diff_json(const struct gt_registry_side sides[2])
{
	g_autoptr(GPtrArray) no_gaps = g_ptr_array_new();
	g_autoptr(GPtrArray) findings =
		g_ptr_array_new_with_free_func((GDestroyNotify)gt_finding_free);
	for (int i = 0; i < 2; i++) {
		if (!sides[i].lacks->len)
			continue;
		struct gt_finding *finding = gt_finding_new(
			"registry-lacks", GT_SEVERITY_ERROR,
			"`graphtop kernels MODEL --registry FILE` tells whether that "
			"matters to a model.");
		finding->summary = summarise(&sides[i]);
		finding->path = g_strdup(sides[i].path);
		g_ptr_array_add(findings, finding);
	}
	json_t *json = gt_report_json("graphtop-registry-diff", findings, no_gaps);
	gt_json_put(json, "registries",
		    json_pack("[oo]", side_json(&sides[0]), side_json(&sides[1])));
	return json;
}
