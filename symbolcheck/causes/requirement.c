#include "symbolcheck/causes/requirement.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/installed/python.h"

enum {
	RELEASE_PARTS = 4
};

/* A package and its metadata lie side by side, under one name. */
static char *metadata_of(const struct gt_rootfs_path *plugin)
{
	g_autofree char *package = g_canonicalize_filename("..", plugin->path);
	while (!g_str_equal(package, "/")) {
		g_autofree char *site = g_path_get_dirname(package);
		g_autofree char *name = g_ascii_strdown(gt_text_basename(package), -1);
		bool is_site = GT_MATCHES(site, "*-packages", "*/p*lib") || plugin->root->scratch;
		g_autofree char *folder =
			is_site ? gt_python_env_distribution(plugin->root, site,
							     (const char *[]){ name, NULL })
				: NULL;
		if (folder) {
			g_autofree char *path = g_build_filename(folder, "METADATA", NULL);
			return gt_rootfs_read(plugin->root, path, NULL);
		}
		gt_text_replace(&package, g_steal_pointer(&site));
	}
	return NULL;
}

char *gt_requirement_of(const struct gt_rootfs_path *plugin,
			const struct gt_framework_files *framework)
{
	g_autofree char *metadata = framework && *plugin->path == '/' ? metadata_of(plugin) : NULL;
	if (!metadata)
		return NULL;
	g_autofree char *pattern = g_strdup_printf(
		"^Requires-Dist: %s ?\\(?([<>=!~][\\w<>=!~.,*+]+)", framework->distributions[0]);
	return gt_text_capture(metadata, pattern);
}

/* Returns how many numbers there are. What follows them, such as "rc1", is ignored. */
static int read_release(const char *text, long parts[RELEASE_PARTS])
{
	int count = 0;
	for (char *end; count < RELEASE_PARTS && g_ascii_isdigit(*text); text = end + (*end == '.'))
		parts[count++] = strtol(text, &end, 10);
	return count;
}

static int compare(const long *a, const long *b, int count)
{
	for (int i = 0; i < count; i++)
		if (a[i] != b[i])
			return a[i] < b[i] ? -1 : 1;
	return 0;
}

static bool clause_allows(const char *clause, const long *version)
{
	long bound[RELEASE_PARTS] = { 0 };
	int count = read_release(clause + strspn(clause, "<>=!~"), bound);
	int order = compare(version, bound, strchr(clause, '*') ? count : RELEASE_PARTS);
	if (*clause == '~')
		return order >= 0 && compare(version, bound, count - 1) == 0;
	if (*clause == '!')
		return order != 0;
	return order == 0 ? strchr(clause, '=') != NULL : *clause == (order < 0 ? '<' : '>');
}

bool gt_requirement_allows(const char *requirement, const char *version)
{
	long parts[RELEASE_PARTS] = { 0 };
	read_release(version, parts);
	g_auto(GStrv) clauses = g_strsplit(requirement, ",", -1);
	for (char **clause = clauses; *clause; clause++)
		if (**clause && !clause_allows(*clause, parts))
			return false;
	return true;
}
