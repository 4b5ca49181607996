/* A registry, read whole and in part, and a model checked against it. */
#include "inspector/kernels/tensorflow/check.h"
#include "tests/fuzz/fuzz.h"

bool fuzz(struct input input)
{
	const char *path = input_as_file(input);
	GError *error = NULL;
	g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_add(wanted, "Relu");
	g_autoptr(gt_registry) part = gt_registry_load_part(path, wanted, &error);
	accepted(part, &error);

	g_autoptr(gt_registry) registry = gt_registry_load(path, &error);
	if (!accepted(registry, &error))
		return false;
	g_free(gt_registry_text(registry));
	g_autoptr(gt_kernel_report) report = gt_tfmodel_check_file(
		GT_FIXTURES "/../fuzz/corpus/model/convolution.pbtxt", registry, NULL, &error);
	return accepted(report, &error);
}
