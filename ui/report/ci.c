#include "ui/report/ci.h"

#include <string.h>

#include "common/base/save.h"
#include "common/base/text.h"

void gt_ci_init(struct gt_ci *ci)
{
	*ci = (struct gt_ci){ .options = {
				      { "junit", 0, 0, G_OPTION_ARG_FILENAME, &ci->junit,
					"Also write a JUnit report", "FILE" },
				      { "sarif", 0, 0, G_OPTION_ARG_FILENAME, &ci->sarif,
					"Also write a SARIF report", "FILE" },
				      GT_OPTION_STRICT(&ci->strict),
			      } };
}

void gt_ci_clear(struct gt_ci *ci)
{
	g_free(ci->junit);
	g_free(ci->sarif);
}

bool gt_ci_can_save(const struct gt_ci *ci, GError **error)
{
	return (!ci->junit || gt_can_save(ci->junit, error)) &&
	       (!ci->sarif || gt_can_save(ci->sarif, error));
}

/* XML has no way to write most control characters, even escaped. */
static void put_xml(GString *xml, const char *before, const char *text, const char *after)
{
	g_autofree char *printable = gt_text_printable(text);
	g_autofree char *escaped = g_markup_escape_text(printable, -1);
	g_string_append_printf(xml, "%s%s%s", before, escaped, after);
}

static void put_findings(GString *xml, const GPtrArray *findings)
{
	gt_each(struct gt_finding, finding, findings) {
		put_xml(xml, "", finding->summary, " [");
		put_xml(xml, "", finding->id, "]\n");
		gt_each(char, line, finding->evidence)
			put_xml(xml, "  ", line, "\n");
		g_auto(GStrv) advice = g_strsplit(finding->advice, "\n", -1);
		for (char **line = advice; *line; line++)
			put_xml(xml, line == advice ? "  What to do: " : "    ", *line, "\n");
	}
}

static bool put_case(GString *xml, const char *program, const struct gt_case *test, bool strict)
{
	bool fails = gt_report_exit(test->findings, false, strict) == GT_EXIT_PROBLEM;
	const struct gt_finding *first = gt_at(test->findings, 0);
	put_xml(xml, "<testcase classname=\"", program, "\"");
	put_xml(xml, " name=\"", test->name, "\">");
	if (first && fails) {
		put_xml(xml, "<failure type=\"", first->id, "\"");
		put_xml(xml, " message=\"", first->summary, "\">");
	} else if (first) {
		g_string_append(xml, "<system-out>");
	}
	put_findings(xml, test->findings);
	g_string_append_printf(xml, "%s</testcase>\n",
			       fails   ? "</failure>"
			       : first ? "</system-out>"
				       : "");
	return fails;
}

static char *junit_text(const char *program, const GArray *cases, const GPtrArray *gaps,
			bool strict)
{
	g_autoptr(GString) body = g_string_new(NULL);
	unsigned failures = 0;
	for (unsigned i = 0; i < cases->len; i++)
		failures +=
			put_case(body, program, &g_array_index(cases, struct gt_case, i), strict);
	gt_each(struct gt_gap, gap, gaps) {
		put_xml(body, "<testcase classname=\"", program, "\"");
		put_xml(body, " name=\"not known: ", gap->what, "\">");
		put_xml(body, "<skipped message=\"", gap->why, "\">");
		put_xml(body, "", gap->remedy, "</skipped></testcase>\n");
	}
	return g_strdup_printf(
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"%s\" "
		"tests=\"%u\" failures=\"%u\" errors=\"0\" "
		"skipped=\"%u\">\n%s</testsuite>\n</testsuites>\n",
		program, cases->len + gaps->len, failures, gaps->len, body->str);
}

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

static json_t *sarif_result(const struct gt_finding *finding, const char *fallback)
{
	g_autoptr(GString) text = g_string_new(finding->summary);
	gt_each(char, line, finding->evidence)
		g_string_append_printf(text, "\n%s", line);
	g_string_append_printf(text, "\n%s", finding->advice);
	const char *path = finding->path ? finding->path : fallback;
	g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
	g_autofree char *uri = g_strconcat(*path == '/' ? "file://" : "", escaped, NULL);
	return json_pack("{ss ss so s[{s{s{ss}}}]}", "ruleId", finding->id, "level",
			 gt_severity_name(finding->severity), "message", sarif_message(text),
			 "locations", "physicalLocation", "artifactLocation", "uri", uri);
}

static char *sarif_text(const char *program, const GArray *cases, const GPtrArray *gaps)
{
	json_t *results = json_array(), *rules = json_array(), *notices = json_array();
	g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
	for (unsigned i = 0; i < cases->len; i++) {
		const struct gt_case *test = &g_array_index(cases, struct gt_case, i);
		gt_each(struct gt_finding, finding, test->findings) {
			json_array_append_new(results, sarif_result(finding, test->name));
			if (g_hash_table_add(ids, (char *)finding->id))
				json_array_append_new(rules, json_pack("{ss}", "id", finding->id));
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

bool gt_ci_save(const struct gt_ci *ci, const char *program, const GArray *cases,
		const GPtrArray *gaps, GError **error)
{
	g_autofree char *junit = ci->junit ? junit_text(program, cases, gaps, ci->strict) : NULL;
	g_autofree char *sarif = ci->sarif ? sarif_text(program, cases, gaps) : NULL;
	return (!junit || gt_save_shared(ci->junit, junit, error)) &&
	       (!sarif || gt_save_shared(ci->sarif, sarif, error));
}
