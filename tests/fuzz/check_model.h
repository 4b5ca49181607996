/* What the targets for models share. */
#ifndef GT_FUZZ_CHECK_MODEL_H
#define GT_FUZZ_CHECK_MODEL_H
#include "inspector/kernels/formats/model.h"
#include "tests/fuzz/fuzz.h"

/** Read @p input as a file called @p name, and check it against the registry at @p path. */
static inline bool check_model(struct input input, const char *name, const char *path)
{
	static struct gt_registry *registry;
	if (!registry)
		registry = gt_registry_load(path, NULL);
	// The input stays on the heap, since ASan cannot see a read past the end of a mapped file.
	g_autoptr(GBytes) bytes = g_bytes_new_static(input.bytes, input.size);
	GError *error = NULL;
	g_autoptr(gt_model_file) model = gt_model_file_parse(name, bytes, NULL, &error);
	g_autoptr(gt_kernel_report) report =
		model ? gt_model_file_check(model, registry, NULL, &error) : NULL;
	return accepted(report, &error);
}

#endif
