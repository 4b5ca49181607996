#include "common/base/finding.h"

#include "common/base/text.h"

static void suspect_free(void *data)
{
	struct gt_suspect *suspect = data;
	g_free(suspect->task);
	g_free(suspect);
}

struct gt_finding *gt_finding_new(const char *id, enum gt_severity severity, const char *advice)
{
	struct gt_finding *finding = g_new0(struct gt_finding, 1);
	finding->id = id;
	finding->severity = severity;
	finding->advice = g_strdup(advice);
	finding->evidence = g_ptr_array_new_with_free_func(g_free);
	finding->nodes = g_ptr_array_new_with_free_func(g_free);
	finding->suspects = g_ptr_array_new_with_free_func(suspect_free);
	return finding;
}

struct gt_finding *gt_finding_printf(const char *id, enum gt_severity severity, char *advice,
				     const char *format, ...)
{
	struct gt_finding *finding = gt_finding_new(id, severity, NULL);
	finding->advice = advice;
	va_list arguments;
	va_start(arguments, format);
	finding->summary = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return finding;
}

struct gt_finding *gt_finding_copy(const struct gt_finding *finding)
{
	struct gt_finding *copy = gt_finding_new(finding->id, finding->severity, finding->advice);
	copy->summary = g_strdup(finding->summary);
	copy->path = g_strdup(finding->path);
	copy->op = g_strdup(finding->op);
	gt_each(char, line, finding->evidence)
		g_ptr_array_add(copy->evidence, g_strdup(line));
	return copy;
}

GPtrArray *gt_findings_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)gt_finding_free);
}

void gt_findings_add(GPtrArray *findings, struct gt_finding *finding)
{
	if (finding)
		g_ptr_array_add(findings, finding);
}

bool gt_findings_have(const GPtrArray *findings, enum gt_severity severity)
{
	gt_each(struct gt_finding, finding, findings)
		if (finding->severity == severity)
			return true;
	return false;
}

static int by_severity(const void *a, const void *b)
{
	return (int)(*(struct gt_finding *const *)a)->severity -
	       (int)(*(struct gt_finding *const *)b)->severity;
}

void gt_findings_sort(GPtrArray *findings)
{
	g_ptr_array_sort(findings, by_severity);
}

void gt_finding_free(struct gt_finding *finding)
{
	if (!finding)
		return;
	g_free(finding->summary);
	g_free(finding->advice);
	g_free(finding->path);
	g_free(finding->op);
	g_ptr_array_unref(finding->evidence);
	g_ptr_array_unref(finding->nodes);
	g_ptr_array_unref(finding->suspects);
	g_free(finding);
}

void gt_finding_add_evidence(struct gt_finding *finding, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *sentence = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	gt_text_add_once(finding->evidence, sentence);
}

void gt_finding_add_suspect(struct gt_finding *finding, int64_t pid, const char *task)
{
	gt_each(struct gt_suspect, known, finding->suspects)
		if (known->pid == pid && g_strcmp0(known->task, task) == 0)
			return;
	struct gt_suspect *suspect = g_new(struct gt_suspect, 1);
	*suspect = (struct gt_suspect){ .pid = pid, .task = g_strdup(task) };
	g_ptr_array_add(finding->suspects, suspect);
}

const char *gt_severity_name(enum gt_severity severity)
{
	static const char *const names[] = { "error", "warning", "note" };
	return names[severity];
}

void gt_gap_add(GPtrArray *gaps, const char *what, const char *why, const char *remedy)
{
	gt_each(struct gt_gap, known, gaps)
		if (g_str_equal(known->what, what) && g_str_equal(known->why, why))
			return;
	struct gt_gap *gap = g_new(struct gt_gap, 1);
	*gap = (struct gt_gap){ g_strdup(what), g_strdup(why), g_strdup(remedy) };
	g_ptr_array_add(gaps, gap);
}

void gt_gap_free(struct gt_gap *gap)
{
	if (!gap)
		return;
	g_free(gap->what);
	g_free(gap->why);
	g_free(gap->remedy);
	g_free(gap);
}
