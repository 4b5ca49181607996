#include "symbolcheck/causes/requirement.h"

#include <string.h>

#include "common/base/text.h"
#include "common/installed/python.h"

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
