#include "symbolcheck/causes/libc.h"

#include "symbolcheck/loader/musl.h"

struct gt_finding *gt_loaded_dso_explain_libc(const struct gt_loaded_dso *loaded,
					      const struct gt_simulated_process *process)
{
	bool has_musl = process->interpreter->musl_path;
	if (gt_dso_libc(loaded->object) != (has_musl ? GT_LIBC_GLIBC : GT_LIBC_MUSL))
		return NULL;
	return gt_finding_printf(
		"wrong-libc", GT_SEVERITY_ERROR,
		g_strdup(has_musl ? "Get a build for musl, such as a musllinux wheel or Alpine's "
				    "own package, "
				    "or start from an image with glibc, such as Debian's."
				  : "Get a build for glibc, such as a manylinux wheel. What was "
				    "built on Alpine "
				    "runs only with musl."),
		"%s is built for %s, but the C library here is %s.", loaded->name,
		has_musl ? "glibc" : "musl", has_musl ? "musl" : "glibc");
}
