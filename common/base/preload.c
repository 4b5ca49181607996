#include "common/base/preload.h"

#include <string.h>
#include <unistd.h>

static void append(char ***environment, const char *variable, const char *item)
{
	const char *others = g_environ_getenv(*environment, variable);
	g_autofree char *all =
		others && *others ? g_strjoin(":", others, item, NULL) : g_strdup(item);
	*environment = g_environ_setenv(*environment, variable, all, TRUE);
}

bool gt_preload_add(char ***environment, const char *triplet, const char *name, GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);
	if (!self)
		return false;
	g_autofree char *lib = g_canonicalize_filename("../../" GT_LIBDIR, self);
	g_autofree char *file = g_strdup_printf("lib%s.so", name);
	g_autofree char *path = g_build_filename(lib, triplet ? triplet : "", file, NULL);
	if (access(path, R_OK) != 0)
		return gt_fail(error, GT_ERROR_IO, "%s is missing%s", path,
			       triplet ? "; it is built where that cross compiler is installed"
				       : "");
	if (strpbrk(path, ":;"))
		return gt_fail(
			error, GT_ERROR_IO,
			"cannot preload %s: the loader takes no colon or semicolon in a path",
			path);
	// ASan refuses to start after a preloaded library, which might replace malloc(). Ours do
	// not.
	append(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
	if (!strchr(path, ' ')) {
		append(environment, "LD_PRELOAD", path);
		return true;
	}
	// LD_PRELOAD is split at spaces, so pass the directory separately. It holds only our
	// libraries.
	g_autofree char *ours = g_build_filename(lib, triplet ? triplet : "graphtop", NULL);
	append(environment, "LD_LIBRARY_PATH", ours);
	append(environment, "LD_PRELOAD", file);
	return true;
}
