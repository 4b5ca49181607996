#include "ui/report/sarif.h"

#include <string.h>

static const struct {
	const char *id, *title;
} titles[] = {
#include "ui/report/sarif_titles.inc"
};

/* In a message, braces are placeholders and "[text](target)" is a link. */
static json_t *sarif_message(GString *text)
{
	g_string_replace(text, "{", "{{", 0);
	g_string_replace(text, "}", "}}", 0);
	if (strstr(text->str, "](")) {
		g_string_replace(text, "\\", "\\\\", 0);
		g_string_replace(text, "[", "\\[", 0);
		g_string_replace(text, "]", "\\]", 0);
	}
	return json_pack("{so}", "text", gt_json_text(text->str));
}

/* A rule's words stand beside all of its results, so they leave out the particulars. */
static json_t *sarif_rule(const char *program, const char *id)
{
	const char *title = id;
	for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
		if (g_str_equal(titles[i].id, id))
			title = titles[i].title;
	g_autofree char *full = g_strdup_printf("%s. %s reports this as %s.", title, program, id);
	g_autofree char *help = g_strdup_printf(
		"%s. The message of each result gives the evidence, and ends with what to do.",
		title);
	return json_pack("{ss s{ss} s{ss} s{ss}}", "id", id, "shortDescription", "text", title,
			 "fullDescription", "text", full, "help", "text", help);
}

/* GitHub demands a region. A finding is about a whole file, so the file's start stands for it. */
static json_t *sarif_location(const char *path)
{
	g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
	g_autofree char *uri = g_strconcat(*path == '/' ? "file://" : "", escaped, NULL);
	return json_pack("{s{s{ss} s{si si si si}}}", "physicalLocation", "artifactLocation", "uri",
			 uri, "region", "startLine", 1, "startColumn", 1, "endLine", 1, "endColumn",
			 1);
}

/* This lets GitHub follow an alert from one run to the next. @p seen counts like findings. */
static json_t *sarif_fingerprints(const struct gt_finding *finding, const char *path,
				  GHashTable *seen)
{
	g_autofree char *key = g_strjoin("\n", finding->id, path, finding->op, NULL);
	char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
	int count = GPOINTER_TO_INT(g_hash_table_lookup(seen, hash)) + 1;
	json_t *fingerprint = json_sprintf("%.16s:%d", hash, count);
	g_hash_table_insert(seen, hash, GINT_TO_POINTER(count));
	return json_pack("{so}", "primaryLocationLineHash", fingerprint);
}

static json_t *sarif_result(const struct gt_finding *finding, const char *fallback,
			    GHashTable *seen)
{
	g_autoptr(GString) text = g_string_new(finding->summary);
	gt_each(char, line, finding->evidence)
		g_string_append_printf(text, "\n%s", line);
	if (finding->advice)
		g_string_append_printf(text, "\n%s", finding->advice);
	const char *path = finding->path ? finding->path : fallback;
	return json_pack("{ss ss so s[o] so}", "ruleId", finding->id, "level",
			 gt_severity_name(finding->severity), "message", sarif_message(text),
			 "locations", sarif_location(path), "partialFingerprints",
			 sarif_fingerprints(finding, path, seen));
}

char *gt_sarif_text(const char *program, const GArray *cases, const GPtrArray *gaps)
{
	json_t *results = json_array(), *rules = json_array(), *notices = json_array();
	g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (unsigned i = 0; i < cases->len; i++) {
		const struct gt_case *test = &g_array_index(cases, struct gt_case, i);
		gt_each(struct gt_finding, finding, test->findings) {
			json_array_append_new(results, sarif_result(finding, test->name, seen));
			if (g_hash_table_add(ids, (char *)finding->id))
				json_array_append_new(rules, sarif_rule(program, finding->id));
		}
	}
	gt_each(struct gt_gap, gap, gaps) {
		g_autoptr(GString) text = g_string_new(NULL);
		g_string_printf(text, "Not known: %s: %s. %s", gap->what, gap->why, gap->remedy);
		json_array_append_new(notices, json_pack("{ss so}", "level", "warning", "message",
							 sarif_message(text)));
	}
	return gt_json_report_text(
		json_pack("{ss ss s[{s{s{ss ss so}} s[{sb so}] so}]}", "$schema",
			  "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0",
			  "runs", "tool", "driver", "name", program, "version", GT_VERSION, "rules",
			  rules, "invocations", "executionSuccessful", true,
			  "toolExecutionNotifications", notices, "results", results));
}
