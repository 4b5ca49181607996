#include "ui/report/ci.h"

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
		g_auto(GStrv) advice = g_strsplit(finding->advice ? finding->advice : "", "\n", -1);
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

bool gt_ci_save(const struct gt_ci *ci, const char *program, const GArray *cases,
		const GPtrArray *gaps, GError **error)
{
	g_autofree char *junit = ci->junit ? junit_text(program, cases, gaps, ci->strict) : NULL;
	g_autofree char *sarif = ci->sarif ? gt_sarif_text(program, cases, gaps) : NULL;
	return (!junit || gt_save_shared(ci->junit, junit, error)) &&
	       (!sarif || gt_save_shared(ci->sarif, sarif, error));
}
