#include "common/installed/framework_files.h"

#include <string.h>

#include "common/freestanding/glob.h"

const struct gt_framework_files *const gt_all_framework_files[] = { &gt_tensorflow_files,
								    &gt_pytorch_files,
								    &gt_onnxruntime_files, NULL };

const struct gt_framework_files *gt_framework_files_of_library(const char *name)
{
	const struct gt_framework_files *const *framework = gt_all_framework_files;
	while (*framework && !gt_framework_files_include(*framework, name))
		framework++;
	return *framework;
}

const struct gt_framework_files *gt_framework_files_of_symbol(const char *mangled)
{
	// Past the marks for typeinfo, nesting and const, to the outermost namespace.
	if (strncmp(mangled, "_Z", 2) == 0)
		mangled += 2 + strspn(mangled + 2, "TIVSGNKRO");
	const struct gt_framework_files *const *framework = gt_all_framework_files;
	while (*framework && !gt_glob_matches(mangled, (*framework)->symbols))
		framework++;
	return *framework;
}

const struct gt_framework_files *gt_framework_files_of_package(const char *name)
{
	const struct gt_framework_files *const *framework = gt_all_framework_files;
	while (*framework && !gt_glob_matches(name, (*framework)->packages))
		framework++;
	return *framework;
}
